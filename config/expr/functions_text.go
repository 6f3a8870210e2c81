package expr

import (
	"encoding/base64"
	"encoding/hex"
	"hash"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"terrantula/config/value"
)

func textFunc(change func(string) string) function.Function {
	return define(parameters{text("str")}, nil, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(change(args[0].AsString())), nil
	})
}

func hashFunc(newHash func() hash.Hash) function.Function {
	return textFunc(func(s string) string {
		h := newHash()
		h.Write([]byte(s))
		return hex.EncodeToString(h.Sum(nil))
	})
}

func base64Encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func base64DecodeFunc() function.Function {
	return define(parameters{text("str")}, nil, func(args []cty.Value) (cty.Value, error) {
		decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		if !utf8.Valid(decoded) {
			return cty.NilVal, function.NewArgErrorf(0, "must encode UTF-8 text")
		}
		return cty.StringVal(string(decoded)), nil
	})
}

var uuidNamespaces = map[string]uuid.UUID{
	"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500,
}

func uuidV5Func() function.Function {
	return define(parameters{text("namespace"), text("name")}, nil, func(args []cty.Value) (cty.Value, error) {
		namespace, isNamed := uuidNamespaces[args[0].AsString()]
		if !isNamed {
			var err error
			if namespace, err = uuid.Parse(args[0].AsString()); err != nil {
				return cty.NilVal, function.NewArgErrorf(0, `must be "dns", "url", "oid", "x500" or a UUID`)
			}
		}
		return cty.StringVal(uuid.NewSHA1(namespace, []byte(args[1].AsString())).String()), nil
	})
}

func timeCompareFunc() function.Function {
	return define(parameters{text("a"), text("b")}, nil, func(args []cty.Value) (_ cty.Value, err error) {
		var times [2]time.Time
		for i, arg := range args {
			if times[i], err = time.Parse(time.RFC3339, arg.AsString()); err != nil {
				return cty.NilVal, function.NewArgErrorf(i, `must be a time, such as "2026-01-31T12:00:00Z"`)
			}
		}
		return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
	})
}

// versionCompareFunc takes text or a whole number. Any other number is refused, because 1.30 would be read as 1.3.
func versionCompareFunc() function.Function {
	params := parameters{marked(anything("a")), marked(anything("b"))}
	return define(params, nil, func(args []cty.Value) (cty.Value, error) {
		var versions [2]*version.Version
		for i, arg := range args {
			plain, _ := arg.Unmark()
			written, err := FromCty(plain, 0)
			if _, isWhole := written.AsInt(); err != nil || !isWhole && written.Shape() != value.TextShape {
				return cty.NilVal, function.NewArgErrorf(i, `must be a version in quotes, such as "1.30"`)
			}
			if versions[i], err = version.NewVersion(written.Scalar()); err != nil {
				shown := value.Brief(written)
				if arg.IsMarked() {
					shown = "the sensitive value"
				}
				return cty.NilVal, function.NewArgErrorf(i, `%s is not a version, such as "1.30.2"`, shown)
			}
		}
		return cty.NumberIntVal(int64(versions[0].Compare(versions[1]))).WithSameMarks(args...), nil
	})
}
