package server

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"terrantula/command/backend"
	"terrantula/command/server/access"
	"terrantula/config/kinds"
)

// Path prefixes.
const (
	inProject = "/{org}/{project}"
	inEnv     = inProject + "/envs/{env}"
)

// route is one operation. The mux, the access rules and the OpenAPI document all come from these.
type route struct {
	id            string // names the method in generated clients, so it never changes
	method, path  string
	permission    access.Permission
	summary       string
	parameters    []string // of the query
	status        int      // on success, if not 200
	wholeProject  bool     // refused to a token that is restricted to one environment
	dryRunAllowed bool     // open to a plan-only token; the handler then calls mayWrite

	body, reply reflect.Type // body is nil if it takes none
	itemKind    kinds.Kind   // set if the reply is the wire form of one kind of item, or a list of those
	handle      func(*call) (any, error)
}

func (r route) isInEnv() bool {
	return strings.HasPrefix(r.path, inEnv) || strings.HasSuffix(r.path, "/apply")
}

// successes returns the statuses with which the route sends its reply, the usual one first.
func (r route) successes() []int {
	usual := cmp.Or(r.status, http.StatusOK)
	if r.reply == reflect.TypeFor[*backend.Result]() && r.method == http.MethodPost {
		return []int{usual, http.StatusMultiStatus}
	}
	return []int{usual}
}

func newRoute[Reply any](
	id, method, path string, needed access.Permission, summary string, handle func(*call) (Reply, error),
) route {
	return route{
		id: id, method: method, path: path, permission: needed, summary: summary, reply: reflect.TypeFor[Reply](),
		handle: func(c *call) (any, error) { return handle(c) },
	}
}

func get[Reply any](
	id, path string, needed access.Permission, summary string, handle func(*call) (Reply, error),
) route {
	return newRoute(id, http.MethodGet, path, needed, summary, handle)
}

func post[Body, Reply any](
	id, path string, needed access.Permission, summary string, handle func(*call, *Body) (Reply, error),
) route {
	r := newRoute(id, http.MethodPost, path, needed, summary, withDecodedBody(handle))
	r.body = reflect.TypeFor[Body]()
	return r
}

// withoutBody declares a write that takes no body. A body with any field is refused, because that field could be a
// dryRun.
func withoutBody[Reply any](
	id, method, path string, needed access.Permission, summary string, handle func(*call) (Reply, error),
) route {
	return newRoute(id, method, path, needed, summary, withDecodedBody(func(c *call, _ *struct{}) (Reply, error) {
		return handle(c)
	}))
}

func withDecodedBody[Body, Reply any](handle func(*call, *Body) (Reply, error)) func(*call) (Reply, error) {
	return func(c *call) (reply Reply, err error) {
		body := new(Body)
		if err := c.decode(body); err != nil {
			return reply, err
		}
		return handle(c, body)
	}
}

func (r route) with(parameters ...string) route {
	r.parameters = append(r.parameters, parameters...)
	return r
}

func (r route) paged() route { return r.with("limit", "cursor") }

func (r route) allowsDryRun() route {
	r.dryRunAllowed = true
	return r
}

func (r route) projectWide() route {
	r.wholeProject = true
	return r
}

func (r route) returnsCreated() route {
	r.status = http.StatusCreated
	return r
}

func routes() []route {
	const events, runs = inEnv + "/drift-events", inEnv + "/action-runs"
	entityFilter := []string{"entityType", "state", "cell", "label", "where"}
	return slices.Concat([]route{
		get("getHealth", "/healthz", public, "Say that the process is up", health),
		get("getReadiness", "/readyz", public, "Say whether the catalog can be reached", ready),
		get("getMetrics", "/metrics", public, "Prometheus metrics", prometheusMetrics),
		get("getOpenApi", "/openapi.json", public, "This document", openAPI),

		post("apply", inEnv+"/apply", access.ApplyWrite, "Plan or apply a request", apply).allowsDryRun(),
		post("applyInProject", inProject+"/apply", access.ApplyWrite,
			"Plan or apply a request in the default environment", apply).allowsDryRun(),
		post("applyByProjectReference", "/projects/{reference}/apply", access.ApplyWrite,
			"The same, for a project given by its id or name", apply).allowsDryRun(),
		post("importReadings", inEnv+"/import", access.ApplyWrite,
			"Import the Terraform states that a client has read", importStates).allowsDryRun(),
		post("rollback", inEnv+"/rollback", access.ApplyWrite,
			"Go back to a revision", rollback).allowsDryRun().projectWide(),
		get("exportBlueprint", inEnv+"/export", access.DataRead,
			"The schema and the environment as a blueprint; or, with format=tfvars, the entities for Terraform", export).
			with("format", "entityType", "where"),

		get("listEntities", inEnv+"/entities", access.DataRead,
			"List entities", listEntities).with(entityFilter...).paged(),
		get("queryEntities", inEnv+"/query", access.DataRead, "Entities, columns of them, or counts, in one reply",
			queryEntities).with(entityFilter...).with("columns", "sort", "reverse", "countBy"),
		get("getEntityImpact", inEnv+"/entities/{name}/impact", access.DataRead,
			"Everything that reaches an entity through relationships", getImpact).with("entityType"),
		get("audit", inEnv+"/audit", access.DataRead, "Check every entity against its rules and limits", audit),
		get("diffEnvironments", inEnv+"/diff", access.DataRead,
			"The changes that would make this environment like another", diffEnvironments).with("to"),
		get("getEntity", inEnv+"/entities/{name}", access.DataRead,
			"One entity, by name or id", getEntity).with("entityType"),
		withoutBody("deleteEntity", http.MethodDelete, inEnv+"/entities/{name}", access.DataWrite,
			"Delete an entity with its relationships and events", deleteEntity).
			with("entityType", "dryRun", "digest").allowsDryRun(),
		get("listRelationships", inEnv+"/relationships", access.DataRead,
			"List relationships", listRelationships).with("relationshipType", "from", "to").paged(),
		withoutBody("deleteRelationship", http.MethodDelete, inEnv+"/relationships/{id}", access.DataWrite,
			"Delete a relationship, by id or address", deleteRelationship).with("dryRun", "digest").allowsDryRun(),
		get("listCellCapacities", inEnv+"/cells", access.DataRead,
			"List cells with their members and the capacity used", listCells),

		get("listDriftEvents", events, access.DataRead,
			"List drift events, newest first", listEvents).
			with("status", "kind", "entityId", "since", "order").paged(),
		get("countDriftEvents", events+"/count", access.DataRead, "Count the open events", countEvents),
		get("getDriftEvent", events+"/{id}", access.DataRead, "One event", getEvent),
		post("acceptDriftEvent", events+"/{id}/accept", access.DataWrite,
			"Write the state's value into the catalog", acceptOne),
		withoutBody("reapplyDriftEvent", http.MethodPost, events+"/{id}/reapply", access.DataWrite,
			"Record that the infrastructure should go back", reapplyOne),
		post("snoozeDriftEvent", events+"/{id}/snooze", access.DataWrite, "Hide an event for a time", snoozeOne),
		withoutBody("wakeDriftEvent", http.MethodPost, events+"/{id}/wake", access.DataWrite,
			"End the snooze of an event", wakeOne),
		post("acceptDriftEvents", events+"/accept", access.DataWrite,
			"Accept several events, together or not at all", acceptMany),
		post("reapplyDriftEvents", events+"/reapply", access.DataWrite, "Reapply several events", reapplyMany),
		post("snoozeDriftEvents", events+"/snooze", access.DataWrite, "Snooze several events", snoozeMany),
		post("wakeDriftEvents", events+"/wake", access.DataWrite, "End the snooze of several events", wakeMany),
		post("scanDrift", events+"/scan", access.DataWrite,
			"Scan now; or, with apply:write, compare the states that a client has read", scan).allowsDryRun(),
		post("previewTerraformPlan", inEnv+"/drift-preview", access.ApplyWrite,
			"Say what a Terraform plan would do to the drift; it writes nothing", previewPlan).allowsDryRun(),
		get("listDriftStatuses", inEnv+"/drift-status", access.DataRead,
			"Say which state holds each entity", driftStatus),
		get("listDriftSources", inEnv+"/drift-sources", access.DataRead,
			"Say how the scans of each drift source are going", driftSources),
		post("adoptEntities", inEnv+"/drift-adopt", access.ApplyWrite,
			"Create unmanaged entities from the states that a client has read", adopt).allowsDryRun(),
		post("forgetEntities", inEnv+"/drift-forget", access.DataWrite,
			"Stop tracking missing or unwatched entities", forget),
		get("getDriftSetup", inEnv+"/drift-setup", access.ApplyWrite,
			"What a client needs in order to read states", driftSetup).with("forImport"),

		get("listSecrets", inEnv+"/secrets", access.SecretsRead,
			"List secrets, and whether each has a value", listSecrets),
		post("setSecretValue", inEnv+"/secrets/{name}/value", access.SecretsSetValue,
			"Set a secret's value", setSecret),
		post("runAction", runs, access.DataWrite, "Preview or start a run of an Action", runAction).allowsDryRun(),
		post("runBatch", inEnv+"/action-batches", access.DataWrite,
			"Preview or start a run for each entity that an expression selects", runBatch).allowsDryRun(),
		get("listRuns", runs, access.DataRead, "List runs, newest first", listRuns).paged(),
		get("getRun", runs+"/{id}", access.DataRead, "One run", getRun),
		withoutBody("syncRuns", http.MethodPost, runs+"/sync", access.DataWrite,
			"Advance the unfinished runs now", syncRuns),
		withoutBody("cancelRun", http.MethodPost, runs+"/{id}/cancel", access.DataWrite, "Cancel a run", cancelRun),
		post("reportRunOutcome", runs+"/{id}/callback", ownRun, "Report the outcome of a webhook's work", callback),

		get("getProject", inProject, access.CatalogRead, "The project, with its drift settings", getProject),
		get("getProjectMetrics", inProject+"/metrics", access.DataRead,
			"Prometheus metrics by environment, source and cell", projectMetrics),
		get("checkProject", inProject+"/check", access.CatalogWrite,
			"Verify the project's references", checkProject).projectWide(),
		get("listRevisions", inProject+"/revisions", access.CatalogRead,
			"List revisions, newest first", listRevisions).with("before", "since", "entity", "env").paged(),
		get("getRevision", inProject+"/revisions/{number}", access.CatalogRead,
			"One revision with its changes", getRevision),
		get("listEnvironments", inProject+"/environments", access.CatalogRead, "List environments", listEnvironments),
		get("getEnvironment", inProject+"/environments/{name}", access.CatalogRead, "One environment", getEnvironment),
		post("createEnvironment", inProject+"/environments", access.CatalogWrite,
			"Create an environment", createEnvironment).projectWide().returnsCreated(),
		get("listTokens", inProject+"/tokens", access.TokensManage, "List tokens", listTokens).projectWide(),
		post("createToken", inProject+"/tokens", access.TokensManage,
			"Create a token; only this reply holds its text", createToken).projectWide().returnsCreated(),
		withoutBody("revokeToken", http.MethodDelete, inProject+"/tokens/{id}", access.TokensManage,
			"Revoke a token", revokeToken).projectWide(),
	},
		schemaRoutes("entity-types", kinds.KindEntityType), schemaRoutes("cells", kinds.KindCell),
		schemaRoutes("relationship-types", kinds.KindRelationshipType), schemaRoutes("actions", kinds.KindAction),
	)
}
