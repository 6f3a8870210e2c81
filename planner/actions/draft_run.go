package actions

import (
	"cmp"
	"context"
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

// draftRun is one run of a preparation, while it is planned.
type draftRun struct {
	*preparation
	scope
	run     *state.Run
	subject *state.Entity // nil if the run creates it
}

const maxTimeoutMinutes = 100 * 365 * 24 * 60 // a limit that keeps time.Duration from overflowing

func (p *preparation) newDraftRun(id string) (*draftRun, error) {
	trigger := p.action.Trigger
	for key, v := range p.action.EnvOverrides.Get(p.Env).Members() {
		trigger = trigger.With(key, v)
	}
	now := p.stamp.Now
	d := &draftRun{preparation: p, run: &state.Run{
		ID:         id,
		Env:        p.Env,
		Action:     p.action.Name,
		Status:     state.Pending,
		Actor:      p.stamp.Actor,
		EntityType: p.action.AssociatedWith.EntityType,
		Trigger:    trigger,
		CreatedAt:  now,
		UpdatedAt:  now,
		Deadline:   now.Add(time.Duration(min(p.action.Timeout, maxTimeoutMinutes)) * time.Minute),
	}}
	if p.action.CompleteWhen == kinds.CompleteWhenObserved {
		d.run.Observation = &state.RunObservation{}
	}
	run := value.Object().With("id", value.Text(id))
	if p.PublicURL != "" {
		callback, err := url.JoinPath(p.PublicURL,
			p.Project.Org, p.Project.Name, "envs", p.Env, "action-runs", id, "callback")
		if err != nil {
			return nil, kinds.Refuse(kinds.Invalid, "the server's public address is not a URL")
		}
		run = run.With("callbackUrl", value.Text(callback))
	} else if uses(trigger, "run.callbackUrl") {
		return nil, kinds.Refuse(kinds.Invalid, "%s waits for a callback, which needs a server; run it through one, "+
			"or set TERRANTULA_PUBLIC_URL to the address of one that shares this catalog", p.action.Address())
	}
	d.values = value.Object().With("run", run)
	return d, nil
}

func (d *draftRun) findSubject(request Request) error {
	isInstance := d.action.AssociatedWith.Scope == kinds.InstanceScope
	drifted := request.Event.Get("entityId").Scalar()
	name := cmp.Or(request.Entity, drifted)
	switch {
	case !isInstance && request.Entity != "":
		return kinds.Refuse(kinds.Invalid, "%s is for the collection, so it takes no entity", d.action.Address())
	case !isInstance:
		return nil
	case name == "":
		return kinds.Refuse(kinds.Invalid,
			"%s runs on one %s; say which entity", d.action.Address(), words.Quote(d.run.EntityType))
	}
	found, err := planner.FindEntities(d.reader, d.Env, d.run.EntityType, name)
	if err != nil || len(found) == 0 {
		shown := cmp.Or(request.Entity, request.Event.Get("entityName").Scalar())
		return cmp.Or(err, kinds.Refuse(kinds.NotFound, "environment %s has no entity %s of type %s",
			words.Quote(d.Env), value.Brief(value.Text(shown)), words.Quote(d.run.EntityType)))
	}
	if drifted != "" && drifted != found[0].ID {
		return kinds.Refuse(kinds.Invalid, "the drift event is not about %s", found[0].Address())
	}
	if err := d.claim(found[0]); err != nil {
		return err
	}
	reasons, err := d.failWhen(context.Background(), found)
	if err != nil {
		return err
	} else if reasons[0] != "" {
		return kinds.Refuse(kinds.Invalid,
			"%s cannot run on %s: %s", d.action.Address(), found[0].Address(), reasons[0])
	}
	metrics, err := d.loadSubjects(found)
	if err == nil {
		d.setSubject(found[0], metrics[0])
	}
	return err
}

// loadSubjects reads what the runs on these entities need, and returns the metrics of each.
func (p *preparation) loadSubjects(entities []*state.Entity) (metrics []value.Value, err error) {
	if t := p.view.RelationshipType(p.action.MovedType()); t != nil {
		ids := make([]string, len(entities))
		for i, entity := range entities {
			ids[i] = entity.ID
		}
		p.presentEdges, err = countedEdges(p.reader, p.Env, t, ids)
		if err != nil {
			return nil, err
		}
	}
	return p.view.Metrics(entities)
}

func (d *draftRun) setSubject(entity *state.Entity, metrics value.Value) {
	d.subject = entity
	d.run.EntityID, d.run.EntityName = entity.ID, entity.Name
	d.values = d.values.With("entity", entity.Item().Wire().With("id", value.Text(entity.ID)).With("metrics", metrics))
}

// claim makes an entity the run's subject, unless an unfinished run is working on it.
func (d *draftRun) claim(entity *state.Entity) error {
	if other := d.busy[entity.ID]; other != nil {
		return kinds.Refuse(kinds.Conflict,
			`%s is busy with run %s of %s; wait for it, or stop it with "terrantula runs cancel"`,
			entity.Address(), other.ID, words.Quote(other.Action))
	}
	d.run.EntityID, d.run.EntityName = entity.ID, entity.Name
	return nil
}

// plan places the run and renders its operation, and adds it to the preparation.
func (d *draftRun) plan() error {
	d.values = d.values.With("parameters", d.parameters)
	if moved := d.action.MovedType(); moved != "" && d.presentEdge() == nil {
		return kinds.Refuse(kinds.Invalid, "%s has no relationship %s to move", d.subject.Address(), words.Quote(moved))
	}
	// Check the conditions that use no recommendation first. If one fails, that is a more useful error than a
	// full cell.
	early := *d.action
	early.Conditions = slices.DeleteFunc(slices.Clone(early.Conditions), func(c kinds.Condition) bool {
		return strings.Contains(c.Field+c.Value.String(), "recommendations.")
	})
	if err := checkConditions(&early, d.scope); err != nil {
		return err
	}
	if err := d.recommend(); err != nil {
		return err
	}
	if err := checkConditions(d.action, d.scope); err != nil {
		return err
	}
	if err := d.planOperation(); err != nil {
		return err
	}
	d.run.Scope = d.values
	d.runs = append(d.runs, d.run)
	return nil
}

// presentEdge returns the edge that the run moves, or nil.
func (d *draftRun) presentEdge() *state.Relationship { return d.presentEdges[d.run.EntityID] }

func (d *draftRun) renderPart(part string, template value.Value) (value.Value, error) {
	rendered, err := d.render(template)
	if err != nil {
		return rendered, kinds.Refuse(kinds.Invalid, "%s, in its %s: %s", d.action.Address(), part, err)
	}
	return rendered.Normalized(), nil
}
