package source

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// bucket is a cloud's store of objects. Its methods retry, and their errors contain no credentials.
type bucket interface {
	// list calls visit with every key that starts with prefix, in any order, and fails if the listing is
	// incomplete. Unless deeper is set, it may leave out keys that have a slash after the prefix.
	list(ctx context.Context, prefix string, deeper bool, visit func(key string)) error
	// read is State.Read for one object.
	read(ctx context.Context, key string, consume func(io.Reader) error) error
}

// objectLocation is a parsed SCHEME://BUCKET/KEY. The scheme is as written.
type objectLocation struct {
	scheme, bucket string
	key            pattern
}

func parseObjectLocation(location string) (objectLocation, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, key, _ := strings.Cut(rest, "/")
	if name == "" || key == "" || strings.ContainsAny(name, "*:@?# ") {
		return objectLocation{}, fmt.Errorf("it does not name an object; write %sBUCKET/KEY, "+
			"with any * in the key and the credentials in the environment", typeOf(location))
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

func findObjects(ctx context.Context, b bucket, location objectLocation) ([]State, error) {
	keys, err := matchKeys(ctx, b, location.key)
	if err != nil {
		return nil, err
	}
	states := make([]State, len(keys))
	for i, key := range keys {
		read := func(ctx context.Context, consume func(io.Reader) error) error { return b.read(ctx, key, consume) }
		object := location.scheme + "://" + location.bucket + "/" + key
		states[i] = State{Location: object, Identity: Clean(object), Read: read}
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
