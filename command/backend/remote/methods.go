package remote

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/planner"
	"terrantula/state"
)

// CatalogID implements Backend.
func (c *Client) CatalogID(ctx context.Context) (string, error) {
	project, err := get[backend.ProjectView](ctx, c, c.inProject(""), nil)
	return project.CatalogID, err
}

// Check verifies the token's project.
func (c *Client) Check(ctx context.Context) ([]*state.Project, error) {
	check, err := get[backend.CheckBody](ctx, c, c.inProject("/check"), nil)
	return check.Projects, err
}

// Projects lists the token's project, which is all that it can see.
func (c *Client) Projects(ctx context.Context) ([]*state.Project, error) {
	project, err := get[backend.ProjectView](ctx, c, c.inProject(""), nil)
	return []*state.Project{&project.Project}, err
}

// Environments implements Backend.
func (c *Client) Environments(ctx context.Context) ([]*state.Environment, error) {
	return get[[]*state.Environment](ctx, c, c.inProject("/environments"), nil)
}

// CreateEnvironment implements Backend.
func (c *Client) CreateEnvironment(ctx context.Context, name string) (*state.Environment, error) {
	return post[*state.Environment](ctx, c, c.inProject("/environments"), backend.NameBody{Name: name})
}

// Apply implements Backend.
func (c *Client) Apply(ctx context.Context, request *kinds.Request) (*planner.Plan, error) {
	if err := c.checkServerKnowsItems(ctx, request); err != nil {
		return nil, err
	}
	if err := c.checkServerKnowsMoves(ctx, request); err != nil {
		return nil, err
	}
	return c.plan(ctx, apiCall{method: http.MethodPost, path: c.inEnv("/apply"), body: requestToSend(request)})
}

// requestToSend turns each deletion of data into a finding, so that the error points to its place in the file. The
// server would refuse the whole request.
func requestToSend(request *kinds.Request) *kinds.Request {
	sent := *request
	sent.Deletions = slices.DeleteFunc(slices.Clone(sent.Deletions), func(deletion kinds.Deletion) bool {
		refused := deletion.Address.Kind.IsData()
		if refused {
			sent.Findings = append(slices.Clip(sent.Findings),
				kinds.NotDeletable(deletion.Address.String()).At(deletion.Range).About(deletion.Address))
		}
		return refused
	})
	return &sent
}

// Export implements Backend.
func (c *Client) Export(ctx context.Context) ([]value.Value, error) {
	export, err := get[backend.ExportBody](ctx, c, c.inEnv("/export"), nil)
	return export.Items, err
}

// Revisions implements Backend.
func (c *Client) Revisions(ctx context.Context, filter backend.RevisionFilter) ([]*state.Revision, error) {
	parameters := query("before", strconv.FormatUint(filter.Before, 10), "entity", filter.Entity)
	if filter.Entity != "" {
		parameters.Set("env", c.Scope.Env)
	}
	if !filter.Since.IsZero() {
		parameters.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	return getAll[*state.Revision](ctx, c, c.inProject("/revisions"), parameters, filter.Limit)
}

// Revision implements Backend.
func (c *Client) Revision(ctx context.Context, number uint64) (*backend.RevisionDiff, error) {
	return get[*backend.RevisionDiff](ctx, c, c.inProject("/revisions", strconv.FormatUint(number, 10)), nil)
}

// Rollback implements Backend.
func (c *Client) Rollback(
	ctx context.Context, number uint64, force bool, control backend.Control,
) (*planner.Plan, error) {
	return c.plan(ctx, apiCall{
		method: http.MethodPost,
		path:   c.inEnv("/rollback"),
		body:   backend.RollbackBody{Revision: number, Force: force, Control: control},
	})
}

// Entity implements Backend.
func (c *Client) Entity(ctx context.Context, entityType, nameOrID string) (backend.Entity, error) {
	return get[backend.Entity](ctx, c, c.inEnv("/entities", nameOrID), query("entityType", entityType))
}

func controlQuery(c backend.Control, pairs ...string) url.Values {
	return query(append(pairs, "dryRun", strconv.FormatBool(c.DryRun), "digest", c.Digest)...)
}

// DeleteEntity implements Backend.
func (c *Client) DeleteEntity(
	ctx context.Context, entityType, nameOrID string, control backend.Control,
) (*planner.Plan, error) {
	return c.plan(ctx, apiCall{
		method: http.MethodDelete,
		path:   c.inEnv("/entities", nameOrID),
		query:  controlQuery(control, "entityType", entityType),
	})
}

// Relationships implements Backend.
func (c *Client) Relationships(ctx context.Context, filter backend.RelationshipFilter) ([]backend.Relationship, error) {
	return getAll[backend.Relationship](ctx, c, c.inEnv("/relationships"),
		query("relationshipType", filter.RelationshipType, "from", filter.From, "to", filter.To), filter.Limit)
}

// DeleteRelationship implements Backend.
func (c *Client) DeleteRelationship(
	ctx context.Context, idOrAddress string, control backend.Control,
) (*planner.Plan, error) {
	return c.plan(ctx, apiCall{
		method: http.MethodDelete, path: c.inEnv("/relationships", idOrAddress), query: controlQuery(control),
	})
}

// Cells implements Backend.
func (c *Client) Cells(ctx context.Context) ([]backend.Cell, error) {
	return get[[]backend.Cell](ctx, c, c.inEnv("/cells"), nil)
}

// DriftSetup implements Backend.
func (c *Client) DriftSetup(ctx context.Context, forImport bool) (*drift.Setup, error) {
	return get[*drift.Setup](ctx, c, c.inEnv("/drift-setup"), query("forImport", strconv.FormatBool(forImport)))
}

// Scan implements Backend.
func (c *Client) Scan(ctx context.Context, read *mapping.Result, dryRun bool) (*drift.Report, error) {
	sent, isOld, err := c.resultToSend(ctx, read)
	if err != nil {
		return nil, err
	}
	body := backend.ScanBody{Result: *sent, DryRun: dryRun}
	report, err := post[*drift.Report](ctx, c, c.inEnv("/drift-events/scan"), body)
	if err == nil && isOld {
		err = c.completeReport(ctx, report, read)
	}
	return report, err
}

// PreviewPlan implements Backend.
func (c *Client) PreviewPlan(
	ctx context.Context, plan *mapping.MappedPlan, blueprint *kinds.Request,
) (*drift.Preview, error) {
	body := backend.PreviewBody{Mapped: plan}
	if blueprint != nil {
		body.Blueprint = requestToSend(blueprint)
	}
	return post[*drift.Preview](ctx, c, c.inEnv("/drift-preview"), body)
}

// Import implements Backend.
func (c *Client) Import(
	ctx context.Context, read *mapping.Result, options backend.ImportOptions, control backend.Control,
) (*planner.Plan, error) {
	sent, _, err := c.resultToSend(ctx, read)
	if err != nil {
		return nil, err
	}
	return c.plan(ctx, apiCall{
		method: http.MethodPost,
		path:   c.inEnv("/import"),
		body:   backend.ImportBody{Result: *sent, ImportOptions: options, Control: control},
	})
}

// Adopt implements Backend.
func (c *Client) Adopt(
	ctx context.Context, read *mapping.Result, selection drift.EntitySelection, force bool, control backend.Control,
) (*planner.Plan, error) {
	return c.plan(ctx, apiCall{
		method: http.MethodPost,
		path:   c.inEnv("/drift-adopt"),
		body:   backend.AdoptBody{Result: *read, EntitySelection: selection, Force: force, Control: control},
	})
}

// Forget implements Backend.
func (c *Client) Forget(ctx context.Context, selection drift.EntitySelection) ([]drift.Tracked, error) {
	return post[[]drift.Tracked](ctx, c, c.inEnv("/drift-forget"), selection)
}

// DriftSources implements Backend.
func (c *Client) DriftSources(ctx context.Context) ([]drift.SourceStatus, error) {
	return get[[]drift.SourceStatus](ctx, c, c.inEnv("/drift-sources"), nil)
}

// DriftStatus implements Backend.
func (c *Client) DriftStatus(ctx context.Context) ([]drift.Tracked, error) {
	return get[[]drift.Tracked](ctx, c, c.inEnv("/drift-status"), nil)
}

// Events implements Backend.
func (c *Client) Events(ctx context.Context, filter drift.Filter) (drift.Page, error) {
	parameters := query(
		"status", string(filter.Status),
		"kind", filter.EntityType,
		"entityId", filter.Entity,
		"limit", strconv.Itoa(filter.Limit),
	)
	if !filter.Since.IsZero() {
		parameters.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	events, cursor, err := roundTrip[[]drift.Event](ctx, c, apiCall{
		method: http.MethodGet, path: c.inEnv("/drift-events"), query: parameters,
	})
	return drift.Page{Events: events, More: cursor != ""}, err
}

// Event implements Backend.
func (c *Client) Event(ctx context.Context, prefix string) (drift.Event, error) {
	if prefix == "count" { // the request would reach the route /drift-events/count instead
		return drift.Event{}, kinds.Refuse(kinds.NotFound,
			`"count" is not an event's id; "terrantula drift list" shows the ids`)
	}
	return get[drift.Event](ctx, c, c.inEnv("/drift-events", prefix), nil)
}

// CountEvents implements Backend.
func (c *Client) CountEvents(ctx context.Context) (int, error) {
	count, err := get[backend.CountBody](ctx, c, c.inEnv("/drift-events/count"), nil)
	return count.Count, err
}

// Accept implements Backend.
func (c *Client) Accept(ctx context.Context, selection drift.Selection, force bool) (*drift.Acceptance, error) {
	return post[*drift.Acceptance](ctx, c, c.inEnv("/drift-events/accept"), backend.AcceptManyBody{
		Selection: selection, AcceptBody: backend.AcceptBody{Force: force},
	})
}

// Reapply implements Backend.
func (c *Client) Reapply(ctx context.Context, selection drift.Selection) ([]backend.Reapplication, error) {
	return post[[]backend.Reapplication](ctx, c, c.inEnv("/drift-events/reapply"), selection)
}

// Snooze implements Backend.
func (c *Client) Snooze(ctx context.Context, selection drift.Selection, duration time.Duration) ([]drift.Event, error) {
	return post[[]drift.Event](ctx, c, c.inEnv("/drift-events/snooze"), backend.SnoozeManyBody{
		Selection: selection, SnoozeBody: backend.SnoozeBody{UntilSeconds: new(duration.Seconds())},
	})
}

// Wake implements Backend.
func (c *Client) Wake(ctx context.Context, selection drift.Selection) ([]drift.Event, error) {
	return post[[]drift.Event](ctx, c, c.inEnv("/drift-events/wake"), selection)
}

// Tokens implements Backend.
func (c *Client) Tokens(ctx context.Context) ([]backend.Token, error) {
	return get[[]backend.Token](ctx, c, c.inProject("/tokens"), nil)
}

// CreateToken implements Backend.
func (c *Client) CreateToken(ctx context.Context, spec backend.TokenSpec) (backend.Token, error) {
	return post[backend.Token](ctx, c, c.inProject("/tokens"), spec)
}

// RevokeToken implements Backend.
func (c *Client) RevokeToken(ctx context.Context, prefix string) (backend.Token, error) {
	token, _, err := roundTrip[backend.Token](ctx, c, apiCall{
		method: http.MethodDelete, path: c.inProject("/tokens", prefix),
	})
	return token, err
}
