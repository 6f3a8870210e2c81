package server

import (
	"strings"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
	"terrantula/drift/mapping"
)

// This file adapts responses for the command line of Terrantula 0.1, which would otherwise fail to
// decode them, or act wrongly on them. It changes only what that version had no way to declare or store.

// isFromOldCLI reports whether the request has no version and Go's default User-Agent. Scripts
// and the first SDK send no version either, but they have their own User-Agent.
func (c *call) isFromOldCLI() bool {
	return c.Header.Get(backend.VersionHeader) == "" && strings.HasPrefix(c.UserAgent(), "Go-http-client/")
}

// joinLocations turns each list of locations into text. The old command decodes
// a project's sources whenever it needs the catalog's id, and never uses them.
func joinLocations(sources []backend.SourceView) {
	for i := range sources {
		sources[i].State = value.Text(strings.Join(sources[i].Locations(), ", "))
	}
}

// declareTargetsAsProperties lists accepted edges among the accepted properties. The old command then warns that
// the next apply would undo them. With -write it finds no such property, and says what to change by hand.
func declareTargetsAsProperties(acceptance *drift.Acceptance) {
	for _, accepted := range acceptance.DeclaredRelationships {
		acceptance.Declared = append(acceptance.Declared, drift.AcceptedProperty{
			Entity: accepted.Entity, Property: mapping.RelationshipPath(accepted.RelationshipType),
			Value: value.TextList(accepted.To), Event: accepted.Event,
		})
	}
}

// refuseEdgeWriteBack is for the old "drift writeback". It takes every reverts-accepted-drift finding for one
// about an entity's property, and panics on one about an edge. It shows only errors, so the finding becomes one.
//
// Its request is a dry run that is not atomic. So is the preview of "apply -partial", which the error
// therefore stops too. Every other plan is atomic, and keeps its warnings.
func refuseEdgeWriteBack(request *kinds.Request, findings kinds.Findings) {
	if !request.DryRun || request.Atomic {
		return
	}
	for i := range findings {
		finding := &findings[i]
		isAboutEntity := len(finding.Addresses) > 0 && finding.Addresses[0].Kind == kinds.KindEntity
		if finding.Code == kinds.CodeRevertsAcceptedDrift && !isAboutEntity {
			finding.Code, finding.Severity = kinds.CodeWriteBack, kinds.Error
			finding.Detail += ` This client cannot write a relationship back, nor preview this with -partial; ` +
				`upgrade Terrantula.`
		}
	}
}
