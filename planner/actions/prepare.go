package actions

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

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

// Preview is a run before it has started: where it goes, and what it does if it succeeds.
type Preview struct {
	Run    *state.Run
	Plan   *planner.Plan
	Files  []File
	Digest string
}

// preparation plans a run from one snapshot of the catalog. It writes nothing.
type preparation struct {
	*Runner
	scope
	reader state.Reader
	view   *planner.CatalogView
	action *kinds.Action
	run    *state.Run
	trials int // how many placements have been judged by the rules
}

// prepare finds everything that could stop a run before anything is written or sent.
func (r *Runner) prepare(reader state.Reader, request Request, stamp planner.Stamp) (*Preview, error) {
	p := &preparation{Runner: r, reader: reader}
	if err := p.begin(request, stamp); err != nil {
		return nil, err
	}
	for _, step := range []func(Request) error{p.findSubject, p.setParameters, p.recommend, p.planOperation} {
		if err := step(request); err != nil {
			return nil, err
		}
	}
	p.run.Scope = p.values
	trigger, err := r.trigger(reader, p.run)
	if err != nil {
		return nil, err
	}
	var files []File
	if writer, ok := trigger.(FileWriter); ok {
		files = writer.Files()
	}
	plan, err := p.planSuccess()
	if err != nil {
		return nil, err
	} else if plan.HasErrors() {
		return nil, kinds.Refuse(kinds.Invalid, "%s cannot run. %s", p.action.Address(), plan.Findings)
	}
	return &Preview{p.run, plan, files, digestOf(plan, p.run, files)}, nil
}

func (p *preparation) begin(request Request, stamp planner.Stamp) (err error) {
	p.view, err = planner.NewCatalogView(p.reader, p.Env)
	if err != nil {
		return err
	}
	name := value.Normalize(request.Action)
	names := p.view.Names(kinds.KindAction)
	if !slices.Contains(names, name) {
		return kinds.Refuse(kinds.NotFound,
			"the project has no action %s.%s", value.Brief(value.Text(name)), words.Choices(name, names))
	}
	p.action = p.view.Definitions(kinds.KindAction)[slices.Index(names, name)].(*kinds.Action)
	if unrunnable := p.view.WhyNotRunnable(p.action); len(unrunnable) > 0 {
		reason := strings.Replace(unrunnable[0].Detail, "will be refused", "is refused", 1)
		return kinds.Refuse(kinds.Invalid, "%s", reason)
	}
	id := cmp.Or(request.ID, stamp.NewID())
	if !planner.IsID(id) {
		return kinds.Refuse(kinds.Malformed, "a run's id must be a UUID in lower case")
	}
	if err := p.checkUnused(id); err != nil {
		return err
	}
	trigger := p.action.Trigger
	for key, v := range p.action.EnvOverrides.Get(p.Env).Members() {
		trigger = trigger.With(key, v)
	}
	p.run = &state.Run{
		ID:         id,
		Env:        p.Env,
		Action:     name,
		Status:     state.Pending,
		Actor:      stamp.Actor,
		EntityType: p.action.AssociatedWith.EntityType,
		Trigger:    trigger,
		CreatedAt:  stamp.Now,
		UpdatedAt:  stamp.Now,
		Deadline:   stamp.Now.Add(time.Duration(min(p.action.Timeout, maxTimeoutMinutes)) * time.Minute),
	}
	run := value.Object().With("id", value.Text(id))
	if p.PublicURL != "" {
		callback, err := url.JoinPath(p.PublicURL,
			p.Project.Org, p.Project.Name, "envs", p.Env, "action-runs", id, "callback")
		if err != nil {
			return kinds.Refuse(kinds.Invalid, "the server's public address is not a URL")
		}
		run = run.With("callbackUrl", value.Text(callback))
	} else if uses(trigger, "run.callbackUrl") {
		return kinds.Refuse(kinds.Invalid, "%s waits for a callback, which needs a server; run it through one, "+
			"or set TERRANTULA_PUBLIC_URL to the address of one that shares this catalog", p.action.Address())
	}
	p.values = value.Object().With("run", run).With("drift", request.Event)
	return nil
}

const maxTimeoutMinutes = 100 * 365 * 24 * 60 // a limit that keeps time.Duration from overflowing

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

func (p *preparation) findSubject(request Request) error {
	isInstance := p.action.AssociatedWith.Scope == kinds.InstanceScope
	drifted := request.Event.Get("entityId").Scalar()
	name := cmp.Or(request.Entity, drifted)
	switch {
	case !isInstance && request.Entity != "":
		return kinds.Refuse(kinds.Invalid, "%s is for the collection, so it takes no entity", p.action.Address())
	case !isInstance:
		return nil
	case name == "":
		return kinds.Refuse(kinds.Invalid,
			"%s runs on one %s; say which entity", p.action.Address(), words.Quote(p.run.EntityType))
	}
	found, err := planner.FindEntities(p.reader, p.Env, p.run.EntityType, name)
	if err != nil || len(found) == 0 {
		shown := cmp.Or(request.Entity, request.Event.Get("entityName").Scalar())
		return cmp.Or(err, kinds.Refuse(kinds.NotFound, "environment %s has no entity %s of type %s",
			words.Quote(p.Env), value.Brief(value.Text(shown)), words.Quote(p.run.EntityType)))
	}
	if drifted != "" && drifted != found[0].ID {
		return kinds.Refuse(kinds.Invalid, "the drift event is not about %s", found[0].Address())
	}
	metrics, err := p.view.Metrics(found)
	entity := found[0].Item().Wire().With("id", value.Text(found[0].ID)).With("metrics", metrics[0])
	p.values = p.values.With("entity", entity)
	return cmp.Or(err, p.claim(found[0]))
}

// claim makes an entity the run's subject, unless an unfinished run is working on it.
func (p *preparation) claim(entity *state.Entity) error {
	for other, err := range p.reader.Runs(state.RunQuery{Env: p.Env, Unfinished: true}) {
		if err != nil {
			return err
		} else if other.EntityID == entity.ID {
			return kinds.Refuse(kinds.Conflict,
				`%s is busy with run %s of %s; wait for it, or stop it with "terrantula runs cancel"`,
				entity.Address(), other.ID, words.Quote(other.Action))
		}
	}
	p.run.EntityID, p.run.EntityName = entity.ID, entity.Name
	return nil
}

func (p *preparation) setParameters(request Request) error {
	if shape := request.Parameters.Shape(); shape != value.ObjectShape && shape != value.NullShape {
		return kinds.Refuse(kinds.Malformed, "the parameters must be an object, not %s", shape)
	}
	parameters, err := validateParameters(p.action, request.Parameters)
	p.values = p.values.With("parameters", parameters)
	return err
}

func (p *preparation) recommend(Request) error {
	// Check the conditions that use no recommendation first. If one fails, that is a more useful error than a
	// full cell.
	early := *p.action
	early.Conditions = slices.DeleteFunc(slices.Clone(early.Conditions), func(c kinds.Condition) bool {
		return strings.Contains(c.Field+c.Value.String(), "recommendations.")
	})
	if err := checkConditions(&early, p.scope); err != nil {
		return err
	}
	if len(p.action.Recommendations) > 0 {
		reason, err := p.place(p.action.Recommendations)
		if err != nil {
			return err
		} else if reason != "" {
			return kinds.Refuse(kinds.Invalid, "%s", reason)
		}
	}
	return checkConditions(p.action, p.scope)
}

func (p *preparation) renderPart(part string, template value.Value) (value.Value, error) {
	rendered, err := p.render(template)
	if err != nil {
		return rendered, kinds.Refuse(kinds.Invalid, "%s, in its %s: %s", p.action.Address(), part, err)
	}
	return rendered.Normalized(), nil
}
