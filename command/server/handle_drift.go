package server

import (
	"cmp"
	"errors"
	"time"

	"terrantula/command/backend"
	"terrantula/command/server/access"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/state"
)

func listEvents(c *call) ([]drift.Event, error) {
	filter := drift.Filter{EntityType: c.text("kind"), Entity: c.text("entityId"), Since: c.timestamp("since")}
	filter.Status = parameter(c, "status", "open, snoozed, accepted, reapplied or all", "",
		parseEventStatus)
	filter.Order = parameter(c, "order", "detectedAt, firstDetectedAt or id", drift.ByDetection, parseEventOrder)
	list := func(after state.EventCursor, limit int) ([]drift.Event, error) {
		filter.After, filter.Limit = after, limit
		found, err := c.catalog.Events(c.ctx, filter)
		return found.Events, err
	}
	switch filter.Order {
	case drift.ByID:
		return page(c, func(after idPosition, limit int) ([]drift.Event, error) {
			return list(state.EventCursor{ID: after.ID}, limit)
		}, func(e drift.Event) idPosition { return idPosition{e.ID} })
	case drift.ByFirstDetection:
		return page(c, func(after firstEventPosition, limit int) ([]drift.Event, error) {
			return list(state.EventCursor(after), limit)
		}, func(e drift.Event) firstEventPosition { return firstEventPosition{e.FirstDetectedAt, e.ID} })
	}
	return page(c, func(after eventPosition, limit int) ([]drift.Event, error) {
		return list(state.EventCursor(after), limit)
	}, func(e drift.Event) eventPosition { return eventPosition{e.DetectedAt, e.ID} })
}

func parseEventOrder(text string) (drift.Order, bool) {
	order := drift.Order(text)
	return order, order == drift.ByDetection || order == drift.ByFirstDetection || order == drift.ByID
}

// parseEventStatus returns "" for "all", which filters nothing out.
func parseEventStatus(text string) (state.EventStatus, bool) {
	switch status := state.EventStatus(text); status {
	case "all":
		return "", true
	case state.Open, state.Snoozed, state.Accepted, state.Reapplied:
		return status, true
	default:
		return "", false
	}
}

func countEvents(c *call) (backend.CountBody, error) {
	count, err := c.catalog.CountEvents(c.ctx)
	return backend.CountBody{Count: count}, err
}

func getEvent(c *call) (drift.Event, error) { return c.catalog.Event(c.ctx, c.PathValue("id")) }

func (c *call) thisEvent() *drift.Selection {
	return &drift.Selection{IDs: []string{c.PathValue("id")}}
}

func first[T any](results []T, err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return results[0], nil
}

func acceptOne(c *call, body *backend.AcceptBody) (drift.Event, error) {
	acceptance, err := acceptMany(c, &backend.AcceptManyBody{Selection: *c.thisEvent(), AcceptBody: *body})
	if err != nil {
		return drift.Event{}, err
	}
	return acceptance.Events[0], nil
}

func reapplyOne(c *call) (backend.Reapplication, error) { return first(reapplyMany(c, c.thisEvent())) }

func snoozeOne(c *call, body *backend.SnoozeBody) (drift.Event, error) {
	return first(snoozeMany(c, &backend.SnoozeManyBody{Selection: *c.thisEvent(), SnoozeBody: *body}))
}

func wakeOne(c *call) (drift.Event, error) { return first(wakeMany(c, c.thisEvent())) }

func acceptMany(c *call, body *backend.AcceptManyBody) (*drift.Acceptance, error) {
	acceptance, err := c.catalog.Accept(c.ctx, body.Selection, body.Force)
	if refusal, ok := errors.AsType[*kinds.Refusal](err); ok {
		return nil, &kinds.Refusal{Reason: refusal.Reason, Message: c.explainForce(refusal.Message)}
	}
	if err == nil && c.isFromOldCLI() {
		declareTargetsAsProperties(acceptance)
	}
	return acceptance, err
}

func reapplyMany(c *call, selection *drift.Selection) ([]backend.Reapplication, error) {
	return c.catalog.Reapply(c.ctx, *selection)
}

func snoozeMany(c *call, body *backend.SnoozeManyBody) ([]drift.Event, error) {
	duration := drift.DefaultSnooze
	if body.UntilSeconds != nil {
		duration = time.Duration(max(0, min(*body.UntilSeconds, drift.MaxSnooze.Seconds())) * float64(time.Second))
	}
	return c.catalog.Snooze(c.ctx, body.Selection, duration)
}

func wakeMany(c *call, selection *drift.Selection) ([]drift.Event, error) {
	return c.catalog.Wake(c.ctx, *selection)
}

func scan(c *call, body *backend.ScanBody) (*drift.Report, error) {
	if err := c.mayWrite(!body.DryRun); err != nil {
		return nil, err
	}
	if body.States == nil && body.Sources == nil {
		return c.server.scanNow(c.ctx, c.catalog, body.DryRun)
	}
	// The states that a client sends decide what a later accept writes. So sending them needs the same permission
	// as writing those values directly.
	if err := cmp.Or(access.Require(c.token, access.ApplyWrite), body.Validate()); err != nil {
		return nil, err
	}
	return c.catalog.Scan(c.ctx, &body.Result, body.DryRun)
}

func forget(c *call, selection *drift.EntitySelection) ([]drift.Tracked, error) {
	return c.catalog.Forget(c.ctx, *selection)
}

func driftSources(c *call) ([]drift.SourceStatus, error) { return c.catalog.DriftSources(c.ctx) }

func driftStatus(c *call) ([]drift.Tracked, error) { return c.catalog.DriftStatus(c.ctx) }

func driftSetup(c *call) (*drift.Setup, error) {
	setup, err := c.catalog.DriftSetup(c.ctx, c.flag("forImport"))
	if err := cmp.Or(c.inputErr, err); err != nil {
		return nil, err
	}
	for i := range setup.Sources {
		setup.Sources[i].State = kinds.MapLocations(setup.Sources[i].State, c.visibleLocation)
	}
	if c.isFromOldCLI() {
		setup.ReplaceSourcesForOldClient()
	}
	return setup, nil
}
