package tfstate

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
)

const makePlan = "pipe in the output of `tofu show -json FILE`, where FILE comes from `tofu plan -out FILE`"

var (
	errPlanEmpty  = errors.New("the plan is empty; " + makePlan)
	errPlanCutOff = errors.New("the plan's JSON is cut off; " + makePlan)
	errPlanBinary = errors.New("this is a binary plan, not its JSON; use the output of `tofu show -json FILE`")
	errPlanSealed = errors.New("this is an encrypted plan or state; " + makePlan)
	errPlanState  = errors.New("this is a state, not a plan; " + makePlan +
		". To compare a state with the catalog, use `terrantula drift scan`")
	errPlanLog     = errors.New("this is the log that `tofu plan -json` prints, not a plan; " + makePlan)
	errPlanErrored = errors.New("the plan has errored, so it does not show all that would change; " +
		"correct what `tofu plan` reports, and plan again")
	errPlanVersion = fmt.Errorf(`the plan's "format_version" is not %s, the versions that are read; `+
		"upgrade Terrantula, or plan and run `show -json` with an older Terraform or OpenTofu",
		tfjson.PlanFormatVersionConstraints)
	errPlanTrailer = errors.New("more text follows the plan; give the output of one `tofu show -json FILE` alone")
	errNotPlan     = errors.New("this is not a Terraform plan; " + makePlan)
)

// Planned says what part an instance has in a plan. One that is neither before nor after is visited only so that
// its secrets are traced.
type Planned struct {
	// Before and After say which states hold the instance with these values.
	Before, After bool
	// Unknown marks the values that are known only after apply. The instance lacks them, or has null for them.
	Unknown *Marks
	// MovedFrom is the address that the instance had before, if that is another.
	MovedFrom string
}

// Planned returns the zero value for an instance that does not come from a plan.
func (i *Instance) Planned() Planned { return i.resource.planned }

// ReadPlan reads what `show -json` prints for a saved plan. It calls visit for each instance of the states before and
// after the plan, and for the outputs of each. Pass them all to one Tracer. It returns the addresses of the changes
// that the plan defers to a later one.
//
// The parts of a plan refer to each other and may come in any order, so nothing is visited until the end.
func ReadPlan(r io.Reader, visit func(*Instance) error) (deferred []string, _ error) {
	text, err := openText(r)
	if err != nil {
		return nil, explainPlanError(err)
	}
	p := &planReader{byAddress: map[string]*plannedInstance{}}
	p.reader = reader{stream: stream{jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true))}, visit: p.keepPrior}
	if err := p.readPlan(); err != nil {
		return nil, explainPlanError(err)
	}
	if err := p.expectEnd(text); err != nil {
		if _, isInput := errors.AsType[inputError](err); isInput {
			return nil, explainPlanError(err)
		}
		return nil, errPlanTrailer
	}
	return p.deferred, p.visitAll(visit)
}

// planReader collects the parts of one plan.
type planReader struct {
	reader
	instances []*plannedInstance
	byAddress map[string]*plannedInstance
	// others are the instances that are in neither state, such as deposed ones.
	others   []*Instance
	deferred []string

	priorOutputs                   content
	outputChanges                  node
	variables, variableDefinitions node
}

func (p *planReader) readPlan() error {
	if p.PeekKind() != '{' {
		if _, err := p.ReadToken(); err != nil {
			return err
		}
		return errNotPlan
	}
	top := &document{keys: map[string]bool{}}
	hasErrored := false
	err := p.eachMember("the plan", func(key string) (err error) {
		if p.PeekKind() == 'n' {
			return p.SkipValue()
		}
		top.recordKey(key)
		switch key {
		case "version":
			top.version, err = p.readCopy()
		case "format_version":
			top.formatVersion, err = p.readCopy()
			plan := tfjson.Plan{FormatVersion: string(top.formatVersion.text())}
			if err == nil && plan.Validate() != nil {
				return errPlanVersion
			}
		case "errored":
			hasErrored = p.PeekKind() != 'f'
			err = p.SkipValue()
		default:
			err = p.readPart(key)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case top.has("encryption_version", "sops"):
		return errPlanSealed
	case top.has("@level"):
		return errPlanLog
	case hasErrored:
		return errPlanErrored
	case top.formatVersion != nil && top.has(planKeys...):
		return nil
	case top.isVersion4() || top.formatVersion != nil && (top.has("values") || !top.hasNonShowKeys):
		return errPlanState
	}
	return errNotPlan
}

func (p *planReader) readPart(key string) (err error) {
	switch key {
	case "resource_changes", "resource_drift":
		return p.eachElement(`"`+key+`"`, func() error { return p.readChange(key == "resource_drift") })
	case "deferred_changes":
		return p.eachElement(`"deferred_changes"`, func() error {
			change, err := p.readNode()
			if err == nil {
				p.deferred = append(p.deferred, string(change.get("resource_change").get("address").text()))
			}
			return err
		})
	case "prior_state":
		return p.readAt([]string{"values"}, p.readShowValues)
	case "configuration":
		return p.readAt([]string{"root_module", "variables"}, func() (err error) {
			p.variableDefinitions, err = p.readCopy()
			return err
		})
	case "variables":
		p.variables, err = p.readCopy()
	case "output_changes":
		if p.PeekKind() != '{' {
			return p.malformed(`"output_changes" is not an object`)
		}
		p.outputChanges, err = p.readCopy()
	default:
		err = p.SkipValue()
	}
	return err
}

// readAt calls read for the value at a path of keys, and skips everything else.
func (p *planReader) readAt(path []string, read func() error) error {
	if len(path) == 0 {
		return read()
	}
	return p.eachMember(`what holds "`+path[0]+`"`, func(key string) error {
		if key != path[0] {
			return p.SkipValue()
		}
		return p.readAt(path[1:], read)
	})
}

// keepPrior takes an instance of "prior_state".
func (p *planReader) keepPrior(i *Instance) error {
	kept := &Instance{
		Address: i.Address, Module: i.Module, Type: i.Type, Name: i.Name, Key: i.Key,
		resource: i.resource, content: i.content,
	}
	switch {
	case i.IsOutputs():
		p.priorOutputs = i.content
	case i.IsDeposed:
		p.others = append(p.others, kept)
	case p.at(i.Address).change == nil:
		p.at(i.Address).prior = kept
	}
	return nil
}

func (p *planReader) at(address string) *plannedInstance {
	found := p.byAddress[address]
	if found == nil {
		found = &plannedInstance{}
		p.byAddress[address] = found
		p.instances = append(p.instances, found)
	}
	return found
}

func (p *planReader) visitAll(visit func(*Instance) error) error {
	p.byAddress = nil
	for _, i := range slices.Concat(p.others, p.plannedOutputs(), []*Instance{p.variableValues()}) {
		if err := visit(i); err != nil {
			return err
		}
	}
	for at, planned := range p.instances {
		p.instances[at] = nil // so that its memory is freed while the caller's grows
		for _, i := range planned.versions() {
			if err := visit(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// explainPlanError rewords the errors that speak of a state, or that quote the plan.
func explainPlanError(err error) error {
	malformed, isMalformed := errors.AsType[malformedError](err)
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	input, isInput := errors.AsType[inputError](err)
	switch {
	case errors.Is(err, errZip):
		return errPlanBinary
	case errors.Is(err, errGzip):
		return errors.New("this is a gzip archive, not a plan; decompress it first")
	case errors.Is(err, errTooLarge):
		return errors.New("the limit for a plan is 2 GiB; plan a part of it with -target")
	case isInput:
		return input.error
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errPlanCutOff
	case errors.Is(err, io.EOF):
		return errPlanEmpty
	case isMalformed:
		return fmt.Errorf("the plan is malformed before byte %d: %s; %s", malformed.offset, malformed.problem, makePlan)
	case isSyntax:
		return fmt.Errorf("the plan is not valid JSON at byte %d; %s", syntax.ByteOffset, makePlan)
	}
	return err
}
