package server

import (
	"context"
	"time"

	"terrantula/command/backend"
	"terrantula/config/kinds"
)

// scheduledSendTimeout is how long the receivers get after a scheduled scan, which nobody waits for.
const scheduledSendTimeout = 5 * time.Minute

// sendNotifications sends what scans have stored, and logs any failure. The caller must not hold the project's scan
// lock, or a slow receiver would hold up the next scan.
func (s *Server) sendNotifications(ctx context.Context, catalog *backend.Local, limit time.Duration) kinds.Findings {
	warnings := catalog.SendNotifications(ctx, limit)
	if ctx.Err() == nil {
		logFindings(s.Logger.With("project", catalog.Scope.Project.String(), "env", catalog.Scope.Env), warnings)
	}
	return warnings
}
