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
	// keptTags of them take about half of the 2 KB that S3 allows for metadata.
	keptTags = 32
)

// A tag is "PARENT-UPLOAD": fingerprints of the ETag that an upload replaced, and of its own id.
var tagPattern = regexp.MustCompile(`\b[0-9a-f]{16}-[0-9a-f]{16}\b`)

// version is one state of the object. The zero version is its absence.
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

// fate is what became of an upload.
type fate int

const (
	stored    fate = iota // it went through, though others may have followed
	absent                // the object is as it was; the upload may yet arrive
	beaten                // another upload replaced its parent, so it never can
	forgotten             // the object has changed, and its tags do not reach back far enough to say how
)

// fateOf reads from v what became of the upload with a tag, which was meant to replace parent.
func (v version) fateOf(tag string, parent version) fate {
	switch {
	case slices.Contains(v.tags, tag):
		return stored
	case v.etag == parent.etag:
		return absent
	case slices.ContainsFunc(v.tags, func(other string) bool { return strings.HasPrefix(other, parent.childPrefix()) }):
		return beaten
	}
	return forgotten
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
