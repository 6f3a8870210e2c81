package remote

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/drift"
	"terrantula/drift/mapping"
	"terrantula/state"
)

// This file lets a client work with a server that runs Terrantula 0.1. Such a server sends
// no version, and refuses every route, parameter and field that it does not know.

// serverTooOld returns a NotFound refusal, as the server does for a route that it lacks.
func (c *Client) serverTooOld(what string) error {
	return kinds.Refuse(kinds.NotFound,
		"the server at %s is older than this client, and %s; upgrade Terrantula on the server", c.URL, what)
}

// isUnknownToServer recognizes the errors of Terrantula 0.1 by their text, which can no longer change.
func isUnknownToServer(status int, problem backend.Problem) bool {
	return status == http.StatusMethodNotAllowed || strings.HasPrefix(problem.Error, "there is no such route") ||
		strings.HasPrefix(problem.Error, "the body has no field") ||
		strings.HasPrefix(problem.Error, "there is no parameter")
}

func (c *Client) isServerOld(ctx context.Context) (bool, error) {
	if c.serverVersion.Load() == nil {
		if _, err := c.Environments(ctx); err != nil {
			return false, err
		}
	}
	return *c.serverVersion.Load() == "", nil
}

// checkServerKnowsItems keeps new features from an old server. It would call a rule a mistake. It would store
// some new drift sources without an error, and then read "**" or map "output" wrongly.
func (c *Client) checkServerKnowsItems(ctx context.Context, request *kinds.Request) error {
	for _, declaration := range request.Items {
		if !needsNewServer(declaration.Item) {
			continue
		}
		if isOld, err := c.isServerOld(ctx); !isOld {
			return err
		}
		return c.serverTooOld("does not know all that " + declaration.Item.Address().String() + " uses")
	}
	return nil
}

func needsNewServer(item kinds.Item) bool {
	switch item := item.(type) {
	case *kinds.DriftSource:
		return mapping.NeedsNewClient(item)
	case *kinds.EntityType:
		return len(item.Rules) > 0
	case *kinds.Action:
		return item.When != "" || item.CompleteWhen != ""
	}
	return false
}

// checkServerKnowsMoves keeps moves of the schema from an old server, whose errors would call them mistakes.
func (c *Client) checkServerKnowsMoves(ctx context.Context, request *kinds.Request) error {
	if !slices.ContainsFunc(request.Moves, kinds.Move.IsOfSchema) {
		return nil
	}
	if isOld, err := c.isServerOld(ctx); !isOld {
		return err
	}
	return c.serverTooOld("can move only entities")
}

// resultToSend returns mapped states in the form that the server takes.
func (c *Client) resultToSend(ctx context.Context, read *mapping.Result) (_ *mapping.Result, isOld bool, _ error) {
	if isOld, err := c.isServerOld(ctx); !isOld {
		return read, false, err
	}
	old, err := drift.ResultForOldServer(read)
	if err != nil {
		return nil, true, c.serverTooOld(err.Error())
	}
	return old, true, nil
}

// completeReport asks an old server for what the verdict of a scan needs.
func (c *Client) completeReport(ctx context.Context, report *drift.Report, read *mapping.Result) error {
	tracked, err := c.DriftStatus(ctx)
	if err != nil {
		return err
	}
	snoozed, err := getAll[struct{}](ctx, c, c.inEnv("/drift-events"), query("status", string(state.Snoozed)), 0)
	if err != nil {
		return err
	}
	report.CompleteForOldServer(read, tracked, len(snoozed))
	return nil
}

// withDefaultSubject is for the events of an old server. They have no subject, and are all about properties.
var withDefaultSubject = json.WithUnmarshalers(json.UnmarshalFromFunc(
	func(_ *jsontext.Decoder, event *drift.Event) error {
		event.Subject = state.PropertySubject
		return errors.ErrUnsupported // decode it in the usual way
	}))
