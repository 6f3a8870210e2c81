package server

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"terrantula/config/kinds"
)

// The starts of paths.
const (
	inProject = "/{org}/{project}"
	inEnv     = inProject + "/envs/{env}"
)

// route is one operation. The mux, the access rules and the OpenAPI document all come from these.
type route struct {
	method, path string
	permission   permission
	summary      string
	parameters   []string // of the query
	status       int      // on success, if not 200
	wholeProject bool     // closed to a token that is tied to one environment
	dryRuns      bool     // open to a plan-only token; the handler then calls mayWrite

	body, reply reflect.Type // body is nil if it takes none
	handle      func(*call) (any, error)
}

func (r route) isInEnv() bool {
	return strings.HasPrefix(r.path, inEnv) || strings.HasSuffix(r.path, "/apply")
}

func bare[Reply any](method, path string, needed permission, summary string, handle func(*call) (Reply, error)) route {
	return route{
		method: method, path: path, permission: needed, summary: summary, reply: reflect.TypeFor[Reply](),
		handle: func(c *call) (any, error) { return handle(c) },
	}
}

func get[Reply any](path string, needed permission, summary string, handle func(*call) (Reply, error)) route {
	return bare(http.MethodGet, path, needed, summary, handle)
}

func post[Body, Reply any](path string, needed permission, summary string, handle func(*call, *Body) (Reply, error)) route {
	r := bare(http.MethodPost, path, needed, summary, func(c *call) (reply Reply, err error) {
		body := new(Body)
		if err := c.decode(body); err != nil {
			return reply, err
		}
		return handle(c, body)
	})
	r.body = reflect.TypeFor[Body]()
	return r
}

func (r route) with(parameters ...string) route {
	r.parameters = append(r.parameters, parameters...)
	return r
}

func (r route) paged() route { return r.with("limit", "cursor") }

func (r route) planned() route {
	r.dryRuns = true
	return r
}

func (r route) projectWide() route {
	r.wholeProject = true
	return r
}

func (r route) creating() route {
	r.status = http.StatusCreated
	return r
}

func routes() []route {
	const events, runs = inEnv + "/drift-events", inEnv + "/action-runs"
	return slices.Concat([]route{
		get("/healthz", public, "Say that the process is up", health),
		get("/readyz", public, "Say whether the catalog can be reached", ready),
		get("/metrics", public, "Prometheus metrics", prometheusMetrics),
		get("/openapi.json", public, "This document", openAPI),

		post(inEnv+"/apply", applyWrite, "Plan or apply a request", apply).planned(),
		post(inProject+"/apply", applyWrite, "Plan or apply a request in the default environment", apply).planned(),
		post("/projects/{reference}/apply", applyWrite, "The same, for a project given by its id or name", apply).planned(),
		post(inEnv+"/import", applyWrite, "Import a client's readings of Terraform state", importReadings).planned(),
		post(inEnv+"/rollback", applyWrite, "Go back to a revision", rollback).planned().projectWide(),
		get(inEnv+"/export", dataRead, "The schema and the environment as a blueprint", export),

		get(inEnv+"/entities", dataRead, "List entities", listEntities).with("entityType", "state", "cell", "label").paged(),
		get(inEnv+"/entities/{name}", dataRead, "One entity, by name or id", getEntity).with("entityType"),
		bare(http.MethodDelete, inEnv+"/entities/{name}", dataWrite, "Delete an entity with its relationships and events", deleteEntity).with("entityType", "dryRun", "digest").planned(),
		get(inEnv+"/relationships", dataRead, "List relationships", listRelationships).with("relationshipType").paged(),
		bare(http.MethodDelete, inEnv+"/relationships/{id}", dataWrite, "Delete a relationship, by id or address", deleteRelationship).with("dryRun", "digest").planned(),
		get(inEnv+"/cells", dataRead, "List cells with their members and the capacity used", listCells),

		get(events, dataRead, "List drift events, newest first", listEvents).with("status", "kind", "entityId", "since").paged(),
		get(events+"/count", dataRead, "Count the open events", countEvents),
		get(events+"/{id}", dataRead, "One event", getEvent),
		bare(http.MethodPost, events+"/{id}/accept", dataWrite, "Take the state's value into the catalog", acceptOne),
		bare(http.MethodPost, events+"/{id}/reapply", dataWrite, "Record that the infrastructure should go back", reapplyOne),
		post(events+"/{id}/snooze", dataWrite, "Hide an event for a time", snoozeOne),
		post(events+"/accept", dataWrite, "Accept several events, together or not at all", acceptMany),
		post(events+"/reapply", dataWrite, "Reapply several events", reapplyMany),
		post(events+"/snooze", dataWrite, "Snooze several events", snoozeMany),
		post(events+"/scan", dataWrite, "Sweep now; or, with apply:write, compare a client's readings", scan),
		get(inEnv+"/drift-status", dataRead, "Say which state holds each entity", driftStatus),
		get(inEnv+"/drift-setup", applyWrite, "What a client needs in order to read states", driftSetup).with("forImport"),

		get(inEnv+"/secrets", secretsRead, "List secrets, and whether each has a value", listSecrets),
		post(inEnv+"/secrets/{name}/value", secretsSetValue, "Set a secret's value", setSecret),
		post(runs, dataWrite, "Preview or start a run of an Action", runAction).planned(),
		get(runs, dataRead, "List runs, newest first", listRuns).paged(),
		get(runs+"/{id}", dataRead, "One run", getRun),
		bare(http.MethodPost, runs+"/sync", dataWrite, "Advance the unfinished runs now", syncRuns),
		bare(http.MethodPost, runs+"/{id}/cancel", dataWrite, "Cancel a run", cancelRun),
		post(runs+"/{id}/callback", ownRun, "Report how a webhook's work has ended", callback),

		get(inProject, catalogRead, "The project, with its drift settings", getProject),
		get(inProject+"/check", catalogWrite, "Verify the project's references", checkProject).projectWide(),
		get(inProject+"/revisions", catalogRead, "List revisions, newest first", listRevisions).with("before").paged(),
		get(inProject+"/revisions/{number}", catalogRead, "One revision with its changes", getRevision),
		get(inProject+"/environments", catalogRead, "List environments", listEnvironments),
		get(inProject+"/environments/{name}", catalogRead, "One environment", getEnvironment),
		post(inProject+"/environments", catalogWrite, "Create an environment", createEnvironment).projectWide().creating(),
		get(inProject+"/tokens", tokensManage, "List tokens", listTokens).projectWide(),
		post(inProject+"/tokens", tokensManage, "Create a token; only this reply holds its text", createToken).projectWide().creating(),
		bare(http.MethodDelete, inProject+"/tokens/{id}", tokensManage, "Revoke a token", revokeToken).projectWide(),
	},
		schemaRoutes("entity-types", kinds.KindEntityType), schemaRoutes("cells", kinds.KindCell),
		schemaRoutes("relationship-types", kinds.KindRelationshipType), schemaRoutes("actions", kinds.KindAction),
	)
}
