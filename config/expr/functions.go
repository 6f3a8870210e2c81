package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Functions returns the pure functions, under Terraform's names. All keep
// cty's marks. The map is shared: clone it before adding to it.
func Functions() map[string]function.Function { return functions() }

var functions = sync.OnceValue(func() map[string]function.Function { return new(Evaluator).Functions() })

// Functions returns the pure functions, bound to the evaluator's memory limit. The caller owns the map.
func (v *Evaluator) Functions() map[string]function.Function {
	table := map[string]function.Function{
		"abs":             stdlib.AbsoluteFunc,
		"alltrue":         truthFunc(false),
		"anytrue":         truthFunc(true),
		"base64decode":    base64DecodeFunc(),
		"base64encode":    textFunc(base64Encode),
		"basename":        textFunc(path.Base),
		"ceil":            stdlib.CeilFunc,
		"chomp":           stdlib.ChompFunc,
		"chunklist":       stdlib.ChunklistFunc,
		"cidrhost":        networkFunc(parameters{number("hostnum")}, nil, cidrHost),
		"cidrnetmask":     networkFunc(nil, nil, cidrNetmask),
		"cidrsubnet":      networkFunc(parameters{number("newbits"), number("netnum")}, nil, cidrSubnet),
		"cidrsubnets":     networkFunc(nil, new(number("newbits")), cidrSubnets),
		"coalesce":        coalesceFunc(),
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"csvdecode":       v.csvDecodeFunc(),
		"dirname":         textFunc(path.Dir),
		"distinct":        distinctFunc(),
		"element":         stdlib.ElementFunc,
		"endswith":        textTest("suffix", strings.HasSuffix),
		"flatten":         stdlib.FlattenFunc,
		"floor":           stdlib.FloorFunc,
		"format":          stdlib.FormatFunc,
		"formatdate":      stdlib.FormatDateFunc,
		"formatlist":      stdlib.FormatListFunc,
		"indent":          stdlib.IndentFunc,
		"index":           indexFunc(),
		"join":            stdlib.JoinFunc,
		"jsondecode":      jsonDecodeFunc(),
		"jsonencode":      stdlib.JSONEncodeFunc,
		"keys":            stdlib.KeysFunc,
		"log":             stdlib.LogFunc,
		"lower":           stdlib.LowerFunc,
		"matchkeys":       matchKeysFunc(),
		"max":             stdlib.MaxFunc,
		"md5":             hashFunc(md5.New),
		"merge":           stdlib.MergeFunc,
		"min":             stdlib.MinFunc,
		"one":             oneFunc(),
		"parseint":        stdlib.ParseIntFunc,
		"pow":             stdlib.PowFunc,
		"range":           stdlib.RangeFunc,
		"regex":           stdlib.RegexFunc,
		"regexall":        stdlib.RegexAllFunc,
		"replace":         replaceFunc(),
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      stdlib.SetProductFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"sha1":            hashFunc(sha1.New),
		"sha256":          hashFunc(sha256.New),
		"sha512":          hashFunc(sha512.New),
		"signum":          stdlib.SignumFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"split":           stdlib.SplitFunc,
		"startswith":      textTest("prefix", strings.HasPrefix),
		"strcontains":     textTest("substr", strings.Contains),
		"strrev":          stdlib.ReverseFunc,
		"substr":          stdlib.SubstrFunc,
		"sum":             sumFunc(),
		"timeadd":         stdlib.TimeAddFunc,
		"timecmp":         timeCompareFunc(),
		"title":           stdlib.TitleFunc,
		"tobool":          stdlib.MakeToFunc(cty.Bool),
		"tolist":          stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":           stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"tonumber":        stdlib.MakeToFunc(cty.Number),
		"toset":           stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tostring":        stdlib.MakeToFunc(cty.String),
		"transpose":       transposeFunc(),
		"trim":            stdlib.TrimFunc,
		"trimprefix":      stdlib.TrimPrefixFunc,
		"trimspace":       stdlib.TrimSpaceFunc,
		"trimsuffix":      stdlib.TrimSuffixFunc,
		"upper":           stdlib.UpperFunc,
		"urlencode":       textFunc(url.QueryEscape),
		"uuidv5":          uuidV5Func(),
		"values":          stdlib.ValuesFunc,
		"versioncmp":      versionCompareFunc(),
		"yamldecode":      yamlDecodeFunc(),
		"yamlencode":      ctyyaml.YAMLEncodeFunc,
		"zipmap":          stdlib.ZipmapFunc,
	}
	for name, f := range table {
		table[name] = v.bounded(f, sizeEstimators[name])
	}
	// These build nothing, so their arguments need no measuring.
	table["can"] = tryfunc.CanFunc
	table["try"] = tryfunc.TryFunc
	table["length"] = lengthFunc()
	table["lookup"] = lookupFunc()
	return table
}

// sizeEstimators covers the functions whose result can be far larger than their arguments.
var sizeEstimators = map[string]sizeEstimator{
	"csvdecode":  estimateCSVDecode,
	"format":     estimateFormat,
	"formatlist": estimateFormatList,
	"indent":     estimateIndent,
	"join":       estimateJoin,
	"jsondecode": estimateJSONDecode,
	"parseint":   estimateNumeral,
	"regex":      estimateRegex,
	"regexall":   estimateRegexAll,
	"replace":    estimateReplace,
	"setproduct": estimateSetProduct,
	"split":      estimateSplit,
	"tonumber":   estimateNumeral,
	"transpose":  estimateTranspose,
	"yamlencode": estimateYAMLEncode,
}

// bounded refuses a call whose arguments or result would be too large.
func (v *Evaluator) bounded(f function.Function, resultSize sizeEstimator) function.Function {
	// Marks, unknowns and the result's type are left to f.
	passOn := func(p *function.Parameter) {
		p.AllowMarked = true
		p.AllowUnknown = true
		p.AllowDynamicType = true
	}
	spec := &function.Spec{
		Params:   f.Params(),
		VarParam: f.VarParam(),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
	}
	for i := range spec.Params {
		passOn(&spec.Params[i])
	}
	if spec.VarParam != nil {
		passOn(spec.VarParam)
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if err := checkCall(args, resultSize, v.limit()); err != nil {
			return cty.NilVal, err
		}
		result, err := f.Call(args)
		if failure, ok := errors.AsType[function.PanicError](err); ok {
			err = fmt.Errorf("%v", failure.Value) // without the stack trace
		}
		return result, err
	}
	return function.New(spec)
}

func checkCall(args []cty.Value, resultSize sizeEstimator, limit int) error {
	size, err := measure(limit, args...)
	if err != nil || resultSize == nil {
		return err
	}
	plain := make([]cty.Value, len(args))
	for i, arg := range args {
		plain[i], _ = arg.UnmarkDeep()
		if !plain[i].IsWhollyKnown() {
			return nil
		}
	}
	size, err = resultSize(plain, size)
	if err == nil && size > limit {
		return errTooLarge
	}
	return err
}
