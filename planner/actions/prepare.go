package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Request asks for one run.
type Request struct {
	Action     string      `json:"action"`
	Entity     string      `json:"entity,omitzero"` // a name or id, for an instance Action
	Parameters value.Value `json:"parameters,omitzero"`
	Drift      string      `json:"drift,omitzero"` // the id of the event that it is run for
	// ID and Digest come from a preview, and make the run fail if it would differ from that preview.
	ID     string `json:"id,omitzero"`
	Digest string `json:"digest,omitzero"`
	DryRun bool   `json:"dryRun,omitzero"`

	// Event is the drift event's JSON. The caller looks it up.
	Event value.Value `json:"-"`
}

// Preview is one run, or a batch, before it has started: where the runs go, and what they do if they succeed.
type Preview struct {
	Runs   []*state.Run
	Plan   *planner.Plan
	Digest string

	BatchID string
	LeftOut []LeftOut

	writers map[string]FileWriter // the triggers that write files, by the id of their first run
}

// preparation plans runs of one Action from one snapshot of the catalog. It writes nothing.
type preparation struct {
	*Runner
	reader     state.Reader
	view       *planner.CatalogView
	stamp      planner.Stamp
	action     *kinds.Action
	id         string      // of the one run, or of the batch
	parameters value.Value // validated
	unfinished []*state.Run
	busy       map[string]*state.Run // the unfinished runs, by the id of their entity
	placer     *placer               // nil if the Action recommends nothing

	presentEdges map[string]*state.Relationship // those that the runs move, by the id of their entity
	targets      map[string]*state.Entity       // caches the targets of moves, by the text that names them
	runs         []*state.Run                   // those that are planned so far
}

// Preview returns what a run would do. It finds everything that could stop it before anything is written or sent.
func (r *Runner) Preview(reader state.Reader, request Request) (*Preview, error) {
	p, err := r.newPreparation(reader, request.Action, request.ID)
	if err != nil {
		return nil, err
	}
	if err := p.checkUnused(p.id); err != nil {
		return nil, err
	}
	d, err := p.newDraftRun(p.id)
	if err != nil {
		return nil, err
	}
	d.values = d.values.With("drift", request.Event)
	if err := d.findSubject(request); err != nil {
		return nil, err
	}
	if err := p.setParameters(request.Parameters); err != nil {
		return nil, err
	}
	if err := d.plan(); err != nil {
		return nil, err
	}
	return p.preview()
}

func (r *Runner) newPreparation(reader state.Reader, actionName, id string) (*preparation, error) {
	view, err := planner.NewCatalogView(reader, r.Env)
	if err != nil {
		return nil, err
	}
	name := value.Normalize(actionName)
	names := view.Names(kinds.KindAction)
	if !slices.Contains(names, name) {
		return nil, kinds.Refuse(kinds.NotFound,
			"the project has no action %s.%s", value.Brief(value.Text(name)), words.Choices(name, names))
	}
	p := &preparation{
		Runner: r, reader: reader, view: view, stamp: r.Stamp(""),
		action: view.Definitions(kinds.KindAction)[slices.Index(names, name)].(*kinds.Action),
		busy:   map[string]*state.Run{}, targets: map[string]*state.Entity{},
	}
	if unrunnable := view.WhyNotRunnable(p.action); len(unrunnable) > 0 {
		reason := strings.Replace(unrunnable[0].Detail, "will be refused", "is refused", 1)
		return nil, kinds.Refuse(kinds.Invalid, "%s", reason)
	}
	p.id = cmp.Or(id, p.stamp.NewID())
	if !planner.IsID(p.id) {
		return nil, kinds.Refuse(kinds.Malformed, "a run's id must be a UUID in lower case")
	}
	p.unfinished, err = unfinishedRuns(reader, r.Env)
	for _, run := range p.unfinished {
		p.busy[run.EntityID] = run
	}
	return p, err
}

func unfinishedRuns(reader state.Reader, env string) ([]*state.Run, error) {
	return state.Collect(reader.Runs(state.RunQuery{Env: env, Unfinished: true}))
}

// checkUnused refuses an id that a run in any environment has, since ids are unique in the whole project.
func (p *preparation) checkUnused(id string) error {
	envs, err := p.reader.Environments()
	if err != nil {
		return err
	}
	for _, env := range envs {
		taken, err := p.reader.RunsByPrefix(env.Name, id, 1)
		if err != nil {
			return err
		}
		if len(taken) > 0 {
			return kinds.Refuse(kinds.Conflict, "run %s has been started already", id)
		}
	}
	return nil
}

func (p *preparation) setParameters(given value.Value) (err error) {
	if shape := given.Shape(); shape != value.ObjectShape && shape != value.NullShape {
		return kinds.Refuse(kinds.Malformed, "the parameters must be an object, not %s", shape)
	}
	p.parameters, err = validateParameters(p.action, given)
	return err
}

// preview checks the planned runs together: their triggers, and the catalog as their success would leave it.
func (p *preparation) preview() (*Preview, error) {
	writers, err := p.prepareTriggers()
	if err != nil {
		return nil, err
	}
	success := p.newEffects()
	for _, run := range p.runs {
		success.add(run, state.Succeeded, p.presentEdges[run.EntityID])
	}
	// Only this plan is judged by the rules: if one could refuse a later write, the run would never end.
	success.RulesOnlyWarn = false
	success.KeepsOldPlaces = p.action.OperationType() == kinds.MoveRelationship
	plan, err := planner.Preview(p.reader, success.Input)
	if err != nil {
		return nil, err
	} else if plan.HasErrors() {
		return nil, kinds.Refuse(kinds.Invalid, "%s cannot run. %s", p.action.Address(), plan.Findings)
	}
	return &Preview{Runs: p.runs, Plan: plan, Digest: digestOf(plan, p.runs, writers), writers: writers}, nil
}

// digestOf hashes what the runs do, and the trigger, which says where they send it. It leaves out the base of a
// pull request, which may move at any time before the merge.
func digestOf(plan *planner.Plan, runs []*state.Run, writers map[string]FileWriter) string {
	content := []byte(plan.Digest())
	for _, run := range runs {
		var places []string
		for _, chosen := range run.Scope.Get("recommendations").Members() {
			places = append(places, chosen.Get("id").Scalar())
		}
		content = fmt.Appendf(content, " %q %s %q", run.EntityName, run.Trigger, places)
		if writer := writers[run.ID]; writer != nil {
			content = append(content, writer.DescribeFiles()...)
		}
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}
