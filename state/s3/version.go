package s3

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const (
	// tagsKey is the object's metadata that lists the tags of its latest uploads, oldest first.
	tagsKey = "terrantula-uploads"
	// keptTags is how many tags are kept. They take about half of the 2 KB that S3 allows for metadata.
	keptTags = 32
)

// A tag is "PARENT-UPLOAD": fingerprints of the ETag that an upload replaced, and of its own id.
var tagPattern = regexp.MustCompile(`\b[0-9a-f]{16}-[0-9a-f]{16}\b`)

// version identifies one version of the object. The zero version means that the object does not exist.
type version struct {
	etag string
	tags []string
}

func versionOf(etag *string, metadata map[string]string) version {
	return version{aws.ToString(etag), tagPattern.FindAllString(metadata[tagsKey], -1)}
}

func (v version) exists() bool { return v.etag != "" }

// childPrefix starts the tag of every upload that is meant to replace v.
func (v version) childPrefix() string { return fingerprint(v.etag) + "-" }

// newTag tags an upload that is meant to replace v.
func (v version) newTag(id string) string { return v.childPrefix() + fingerprint(id) }

// tagsAfter returns the tags of the version that replaces v.
func (v version) tagsAfter(tag string) []string {
	return append(slices.Clone(v.tags[max(0, len(v.tags)-keptTags+1):]), tag)
}

// uploadOutcome is what happened to an upload.
type uploadOutcome int

const (
	stored       uploadOutcome = iota // it succeeded, though other uploads may have followed
	notArrived                        // the object is unchanged, but the upload may still arrive
	superseded                        // another upload replaced its parent, so it can never succeed
	undetermined                      // the object has changed, and its tags do not go back far enough to tell
)

// outcomeOf uses v's tags to tell what happened to the upload with this tag, which was meant to replace parent.
func (v version) outcomeOf(tag string, parent version) uploadOutcome {
	replacesParent := func(other string) bool { return strings.HasPrefix(other, parent.childPrefix()) }
	switch {
	case slices.Contains(v.tags, tag):
		return stored
	case v.etag == parent.etag:
		return notArrived
	case slices.ContainsFunc(v.tags, replacesParent):
		return superseded
	}
	return undetermined
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
