package config

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terrantula/config/expr"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
)

const varEnvPrefix = "TERRANTULA_VAR_"

// variable is a variable block, with the value of the highest precedence that has been given so far.
type variable struct {
	name     string
	at       kinds.Range
	want     cty.Type
	defaults *typeexpr.Defaults // of an object's optional attributes
	isText   bool               // text from a command line is taken as it is, not parsed
	broken   bool

	defaultValue cty.Value // NilVal if it has no default
	given        *setting
}

// variables gathers a blueprint's variables and their values. No error shows a value.
type variables struct {
	scope    *scope
	byName   map[string]*variable
	findings kinds.Findings
	// valuesIncomplete means that a variables file had an error. Missing values are then not reported, because
	// that file may have set them.
	valuesIncomplete bool
}

func newVariables(s *scope) *variables { return &variables{scope: s, byName: map[string]*variable{}} }

func (vs *variables) report(findings ...kinds.Finding) {
	vs.findings = append(vs.findings, findings...)
}

func (vs *variables) names() []string { return slices.Sorted(maps.Keys(vs.byName)) }

func (vs *variables) declare(ctx context.Context, block *hclsyntax.Block) {
	at := startOf(block.TypeRange)
	if len(block.Labels) != 1 {
		vs.report(wrongLabels(block, variableBlock).At(at))
		vs.scope.incomplete = true
		return
	}
	name := firstLabel(block)
	if earlier := vs.byName[name]; earlier != nil {
		vs.report(kinds.Errorf(kinds.CodeDuplicate, "Duplicate variable",
			"Variable %s is already declared on %s. Remove or rename one.", quoteBrief(name), earlier.at).At(at))
		return
	}
	v := &variable{name: name, at: at, want: cty.DynamicPseudoType, isText: true}
	problems := unknownParts(block, variableBlock)
	if !hclsyntax.ValidIdentifier(name) {
		problems = append(problems, kinds.Errorf(kinds.CodeVariable, "Invalid variable name",
			"%s cannot name a variable. Start with a letter or underscore, and use only letters, digits, "+
				"underscores and dashes.", quoteBrief(name)).At(at))
	}
	problems = append(problems, vs.readArguments(ctx, v, block.Body.Attributes)...)
	vs.byName[name] = v
	v.broken = len(problems) > 0
	vs.report(problems...)
}

func (vs *variables) readArguments(ctx context.Context, v *variable, arguments hclsyntax.Attributes) kinds.Findings {
	if argument := arguments["description"]; argument != nil {
		text, diagnostics := vs.constant(ctx, argument.Expr)
		if diagnostics.HasErrors() || text.Type() != cty.String && !text.IsNull() {
			return kinds.Findings{kinds.Errorf(kinds.CodeInvalidField, "Invalid value",
				`The value of "description" must be plain text.`).At(startOf(argument.NameRange))}
		}
	}
	if argument := arguments["type"]; argument != nil {
		var diagnostics hcl.Diagnostics
		v.want, v.defaults, diagnostics = typeexpr.TypeConstraintWithDefaults(guardDefaults(argument.Expr))
		if diagnostics.HasErrors() {
			return fromDiagnostics(kinds.CodeVariable, diagnostics, 1, func(d *hcl.Diagnostic) string {
				return d.Detail + " Write a type without quotes: string, number, bool, any, list(T), set(T), map(T), " +
					"tuple([T]) or object({ a = T })."
			})
		}
		v.isText = v.want.IsPrimitiveType()
	}
	if argument := arguments["default"]; argument != nil {
		val, diagnostics := vs.constant(ctx, argument.Expr)
		if diagnostics.HasErrors() {
			return fromDiagnostics(kinds.CodeVariable, diagnostics, 1, func(d *hcl.Diagnostic) string {
				return d.Detail + " A default is a constant: put text in quotes, and compute a value in a local."
			})
		}
		var err error
		if v.defaultValue, err = vs.convert(v, val); err != nil {
			return kinds.Findings{v.invalidValue("The default", err).At(startOf(argument.NameRange))}
		}
	}
	return nil
}

// guardDefaults applies the evaluation limits to the defaults of optional attributes, which typeexpr evaluates
// itself.
func guardDefaults(e hclsyntax.Expression) hclsyntax.Expression {
	var optionals []*hclsyntax.FunctionCallExpr
	_ = hclsyntax.VisitAll(e, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "optional" && len(call.Args) == 2 {
			optionals = append(optionals, call)
		}
		return nil
	})
	for _, call := range optionals {
		call.Args[1] = expr.Guard(call.Args[1])
	}
	return e
}

// constant evaluates an expression that may use neither names nor functions.
func (vs *variables) constant(ctx context.Context, e hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	if names := hclsyntax.Variables(e); len(names) > 0 {
		return cty.DynamicVal, hcl.Diagnostics{{
			Severity: hcl.DiagError,
			Summary:  "Name not allowed",
			Detail:   "References are not allowed here.",
			Subject:  names[0].SourceRange().Ptr(),
		}}
	}
	ctx, cancel := expr.WithTimeLimit(ctx)
	defer cancel()
	return vs.scope.evaluator.Evaluate(ctx, e, &hcl.EvalContext{})
}

func (vs *variables) convert(v *variable, val cty.Value) (cty.Value, error) {
	if v.defaults != nil && !val.IsNull() {
		val = v.defaults.Apply(val)
	}
	val, err := expr.Convert(val, v.want)
	if err != nil {
		return cty.NilVal, err
	}
	return val, vs.scope.evaluator.Keep(val)
}

func (v *variable) invalidValue(what string, err error) kinds.Finding {
	return kinds.Errorf(codeOf(err, kinds.CodeVariable), "Invalid value for a variable",
		"%s is not valid for variable %q, of type %s: %s",
		what, v.name, words.Clip(typeexpr.TypeString(v.want), 80),
		words.EndSentence(words.Visible(words.Clip(err.Error(), maxDetailLength))))
}

// resolve computes the value of each variable and stores it in the scope.
func (vs *variables) resolve(ctx context.Context, options Options) {
	if options.Getenv != nil {
		for name, v := range vs.byName {
			if text := options.Getenv(varEnvPrefix + name); text != "" {
				v.given = &setting{origin: varEnvPrefix + name, text: text}
			}
		}
	}
	for _, arg := range options.Vars {
		if arg.File != "" {
			vs.readFile(ctx, arg.File)
		} else {
			vs.set(arg.Name, &setting{origin: "-var", text: arg.Value}, kinds.Error)
		}
	}
	values := make(map[string]cty.Value, len(vs.byName))
	for name, v := range vs.byName {
		values[name] = vs.valueOf(ctx, v)
	}
	vs.scope.values[varRoot] = cty.ObjectVal(values)
}

// set gives a variable a value. If the variable is not declared, it reports a finding with the severity
// undeclared.
func (vs *variables) set(name string, given *setting, undeclared kinds.Severity) {
	if v := vs.byName[value.Normalize(name)]; v != nil {
		v.given = given
	} else if !vs.scope.incomplete {
		hint := cmp.Or(words.Choices(name, vs.names()), " Declare it in a variable block, or do not set it.")
		finding := kinds.Errorf(kinds.CodeVariable, "Undeclared variable",
			"%s sets %s, but the blueprint has no such variable.%s", given.origin, quoteBrief(name), hint)
		finding.Severity = undeclared
		vs.report(finding)
	}
}

func (vs *variables) valueOf(ctx context.Context, v *variable) cty.Value {
	switch {
	case v.broken:
	case v.given != nil:
		val, err := vs.read(ctx, v.given, v.isText)
		if err == nil {
			val, err = vs.convert(v, val)
		}
		if err == nil {
			vs.markSensitive(v.name, val)
			return val
		}
		vs.report(v.invalidValue("The value from "+v.given.origin, err).At(v.at))
	case vs.valuesIncomplete:
	case v.defaultValue.Type() != cty.NilType:
		return v.defaultValue
	default:
		vs.report(kinds.Errorf(kinds.CodeVariable, "Missing value for a variable",
			"Variable %q has no default. Set it with -var %[1]s=VALUE, in a -var-file or in %s%[1]s.", v.name,
			varEnvPrefix).At(v.at))
	}
	return cty.DynamicVal
}

// markSensitive records the strings in a variable's value, so that error messages can leave them out.
func (vs *variables) markSensitive(name string, val cty.Value) {
	for _, part := range cty.DeepValues(val) {
		if part.Type() == cty.String && !part.IsNull() {
			if earlier := vs.scope.sensitive[part.AsString()]; earlier == "" || name < earlier {
				vs.scope.sensitive[part.AsString()] = name
			}
		}
	}
}
