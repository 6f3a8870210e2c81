package backend

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// CatalogID implements Backend.
func (r *Remote) CatalogID(ctx context.Context) (string, error) {
	project, err := get[ProjectView](ctx, r, r.inProject(""), nil)
	return project.CatalogID, err
}

// Check verifies the token's project.
func (r *Remote) Check(ctx context.Context) ([]*state.Project, error) {
	check, err := get[CheckBody](ctx, r, r.inProject("/check"), nil)
	return check.Projects, err
}

// Projects lists the token's project, which is all that it can see.
func (r *Remote) Projects(ctx context.Context) ([]*state.Project, error) {
	project, err := get[ProjectView](ctx, r, r.inProject(""), nil)
	return []*state.Project{&project.Project}, err
}

// Environments implements Backend.
func (r *Remote) Environments(ctx context.Context) ([]*state.Environment, error) {
	return get[[]*state.Environment](ctx, r, r.inProject("/environments"), nil)
}

// CreateEnvironment implements Backend.
func (r *Remote) CreateEnvironment(ctx context.Context, name string) (*state.Environment, error) {
	return post[*state.Environment](ctx, r, r.inProject("/environments"), NameBody{name})
}

// Apply implements Backend.
func (r *Remote) Apply(ctx context.Context, request *kinds.Request) (*planner.Plan, error) {
	// The server would refuse a deletion of data outright; as a finding it keeps its place in the file.
	sent := *request
	sent.Deletions = slices.DeleteFunc(slices.Clone(sent.Deletions), func(deletion kinds.Deletion) bool {
		refused := deletion.Address.Kind.IsData() || deletion.Address.Kind == kinds.KindBlueprint
		if refused {
			sent.Findings = append(slices.Clip(sent.Findings), kinds.NotDeletable(deletion.Address.String()).At(deletion.Range).About(deletion.Address))
		}
		return refused
	})
	return r.plan(ctx, exchange{method: http.MethodPost, path: r.inEnv("/apply"), body: &sent})
}

// Export implements Backend.
func (r *Remote) Export(ctx context.Context) ([]value.Value, error) {
	export, err := get[ExportBody](ctx, r, r.inEnv("/export"), nil)
	return export.Items, err
}

// Revisions implements Backend.
func (r *Remote) Revisions(ctx context.Context, before uint64, limit int) ([]*state.Revision, error) {
	return getAll[*state.Revision](ctx, r, r.inProject("/revisions"), query("before", strconv.FormatUint(before, 10)), limit)
}

// Revision implements Backend.
func (r *Remote) Revision(ctx context.Context, number uint64) (*RevisionDiff, error) {
	return get[*RevisionDiff](ctx, r, r.inProject("/revisions", strconv.FormatUint(number, 10)), nil)
}

// Rollback implements Backend.
func (r *Remote) Rollback(ctx context.Context, number uint64, force bool, control Control) (*planner.Plan, error) {
	return r.plan(ctx, exchange{method: http.MethodPost, path: r.inEnv("/rollback"), body: RollbackBody{number, force, control}})
}

// Entities implements Backend.
func (r *Remote) Entities(ctx context.Context, filter EntityFilter) ([]Entity, error) {
	parameters := query("entityType", filter.EntityType, "state", filter.State, "cell", filter.Cell)
	for key, val := range filter.Labels {
		parameters.Add("label", key+"="+val)
	}
	return getAll[Entity](ctx, r, r.inEnv("/entities"), parameters, filter.Limit)
}

// Entity implements Backend.
func (r *Remote) Entity(ctx context.Context, entityType, nameOrID string) (Entity, error) {
	return get[Entity](ctx, r, r.inEnv("/entities", nameOrID), query("entityType", entityType))
}

func (c Control) query(pairs ...string) url.Values {
	return query(append(pairs, "dryRun", strconv.FormatBool(c.DryRun), "digest", c.Digest)...)
}

// DeleteEntity implements Backend.
func (r *Remote) DeleteEntity(ctx context.Context, entityType, nameOrID string, control Control) (*planner.Plan, error) {
	return r.plan(ctx, exchange{method: http.MethodDelete, path: r.inEnv("/entities", nameOrID), query: control.query("entityType", entityType)})
}

// Relationships implements Backend.
func (r *Remote) Relationships(ctx context.Context, filter RelationshipFilter) ([]Relationship, error) {
	return getAll[Relationship](ctx, r, r.inEnv("/relationships"), query("relationshipType", filter.RelationshipType), filter.Limit)
}

// DeleteRelationship implements Backend.
func (r *Remote) DeleteRelationship(ctx context.Context, idOrAddress string, control Control) (*planner.Plan, error) {
	return r.plan(ctx, exchange{method: http.MethodDelete, path: r.inEnv("/relationships", idOrAddress), query: control.query()})
}

// Cells implements Backend.
func (r *Remote) Cells(ctx context.Context) ([]Cell, error) {
	return get[[]Cell](ctx, r, r.inEnv("/cells"), nil)
}

// DriftSetup implements Backend.
func (r *Remote) DriftSetup(ctx context.Context, forImport bool) (*drift.Setup, error) {
	return get[*drift.Setup](ctx, r, r.inEnv("/drift-setup"), query("forImport", strconv.FormatBool(forImport)))
}

// Scan implements Backend.
func (r *Remote) Scan(ctx context.Context, readings []*mapping.MappedState) (*drift.Report, error) {
	return post[*drift.Report](ctx, r, r.inEnv("/drift-events/scan"), ScanBody{readings})
}

// Import implements Backend.
func (r *Remote) Import(ctx context.Context, readings []*mapping.MappedState, replace bool, control Control) (*planner.Plan, error) {
	return r.plan(ctx, exchange{method: http.MethodPost, path: r.inEnv("/import"), body: ImportBody{readings, replace, control}})
}

// DriftStatus implements Backend.
func (r *Remote) DriftStatus(ctx context.Context) ([]drift.Tracked, error) {
	return get[[]drift.Tracked](ctx, r, r.inEnv("/drift-status"), nil)
}

// Events implements Backend.
func (r *Remote) Events(ctx context.Context, filter drift.Filter) (drift.Page, error) {
	parameters := query("status", string(filter.Status), "kind", filter.EntityType, "entityId", filter.Entity, "limit", strconv.Itoa(filter.Limit))
	if !filter.Since.IsZero() {
		parameters.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	events, cursor, err := ask[[]drift.Event](ctx, r, exchange{method: http.MethodGet, path: r.inEnv("/drift-events"), query: parameters})
	return drift.Page{Events: events, More: cursor != ""}, err
}

// Event implements Backend.
func (r *Remote) Event(ctx context.Context, prefix string) (drift.Event, error) {
	if prefix == "count" { // the route of that name would answer
		return drift.Event{}, kinds.Refuse(kinds.NotFound, `"count" is not an event's id; "terrantula drift list" shows the ids`)
	}
	return get[drift.Event](ctx, r, r.inEnv("/drift-events", prefix), nil)
}

// CountEvents implements Backend.
func (r *Remote) CountEvents(ctx context.Context) (int, error) {
	count, err := get[CountBody](ctx, r, r.inEnv("/drift-events/count"), nil)
	return count.Count, err
}

// Accept implements Backend.
func (r *Remote) Accept(ctx context.Context, selection drift.Selection) (*drift.Acceptance, error) {
	return post[*drift.Acceptance](ctx, r, r.inEnv("/drift-events/accept"), selection)
}

// Reapply implements Backend.
func (r *Remote) Reapply(ctx context.Context, selection drift.Selection) ([]Reapplication, error) {
	return post[[]Reapplication](ctx, r, r.inEnv("/drift-events/reapply"), selection)
}

// Snooze implements Backend.
func (r *Remote) Snooze(ctx context.Context, selection drift.Selection, duration time.Duration) ([]drift.Event, error) {
	return post[[]drift.Event](ctx, r, r.inEnv("/drift-events/snooze"), SnoozeManyBody{selection, SnoozeBody{new(duration.Seconds())}})
}

// Tokens implements Backend.
func (r *Remote) Tokens(ctx context.Context) ([]Token, error) {
	return get[[]Token](ctx, r, r.inProject("/tokens"), nil)
}

// CreateToken implements Backend.
func (r *Remote) CreateToken(ctx context.Context, spec TokenSpec) (Token, error) {
	return post[Token](ctx, r, r.inProject("/tokens"), spec)
}

// RevokeToken implements Backend.
func (r *Remote) RevokeToken(ctx context.Context, prefix string) (Token, error) {
	token, _, err := ask[Token](ctx, r, exchange{method: http.MethodDelete, path: r.inProject("/tokens", prefix)})
	return token, err
}
