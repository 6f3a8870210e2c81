package source

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"terrantula/state/network"
)

const errPartialListing network.Problem = "the server lists only part of the bucket; name each state without *"

// bucket is a cloud's store of objects. Its methods retry, and their errors contain no credentials.
type bucket interface {
	// list calls visit with every key that starts with prefix, in any order, and fails if the listing is
	// incomplete. Unless deeper is set, it may leave out keys that have a slash after the prefix.
	list(ctx context.Context, prefix string, deeper bool, visit func(key string)) error
	// download is a ConditionalRead of one object. It does not start over if the body is cut off.
	download(ctx context.Context, key, known string, consume func(io.Reader) error) (version string, err error)
}

// objectLocation is a parsed SCHEME://BUCKET/KEY. The scheme is as written.
type objectLocation struct {
	scheme, bucket string
	key            pattern
}

func parseObjectLocation(location string) (objectLocation, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, key, _ := strings.Cut(rest, "/")
	form := typeOf(location) + "BUCKET/KEY"
	if typeOf(location) == "azurerm://" {
		form = azureForm
	}
	// Outside S3, what follows ? or # is taken for a credential, such as a SAS token, and is never shown or stored.
	hasQuery := typeOf(location) != "s3://" && strings.ContainsAny(key, "?#")
	if name == "" || key == "" || strings.ContainsAny(name, "*:@?# ") || hasQuery {
		return objectLocation{}, fmt.Errorf("it does not name an object; write %s, "+
			"with any * in the key and the credentials in the environment", form)
	}
	return objectLocation{scheme, name, pattern(key)}, nil
}

// allowListName returns the entry that allows this bucket. S3 buckets are listed by their bare names.
// Any other includes its scheme, so that allowing a name in one cloud does not allow it in another.
func (l objectLocation) allowListName() string {
	if strings.EqualFold(l.scheme, "s3") {
		return l.bucket
	}
	return strings.ToLower(l.scheme) + "://" + l.bucket
}

func findObjects(ctx context.Context, b bucket, location objectLocation, retry network.RetryPolicy) ([]State, error) {
	keys, err := matchKeys(ctx, b, location.key)
	if err != nil {
		return nil, err
	}
	states := make([]State, len(keys))
	for i, key := range keys {
		download := func(ctx context.Context, known string, consume func(io.Reader) error) (string, error) {
			return b.download(ctx, key, known, consume)
		}
		object := location.scheme + "://" + location.bucket + "/" + key
		states[i] = remoteState(object, Clean(object), retry, download)
	}
	return states, nil
}

// matchKeys returns the keys that match a pattern, sorted. Without a wildcard it makes no request.
func matchKeys(ctx context.Context, b bucket, p pattern) ([]string, error) {
	if !p.hasWildcard() {
		return []string{string(p)}, nil
	}
	var keys []string
	prefix, deeper := p.prefix()
	match := p.matcher()
	err := b.list(ctx, prefix, deeper, func(key string) {
		// Skip the objects that stand for folders, and the lock that Terraform puts beside a state.
		if _, matches := match(key); matches && !strings.HasSuffix(key, "/") && !strings.HasSuffix(key, ".tflock") {
			keys = append(keys, key)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, noMatchError("no object matches the pattern; * does not match a slash, but ** as a whole step does")
	}
	slices.Sort(keys)
	return keys, nil
}
