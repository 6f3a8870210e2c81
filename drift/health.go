package drift

import (
	"fmt"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// The statuses of a source. A state is ok or failed.
const (
	StatusOK     = "ok"
	StatusFailed = "failed"
	StatusNever  = "never"
)

// SourceStatus says how the scans of a declared source are going.
type SourceStatus struct {
	Name          string     `json:"name"`
	Status        string     `json:"status"`
	Error         *string    `json:"error"`
	LastAttemptAt *time.Time `json:"lastAttemptAt"`
	LastSuccessAt *time.Time `json:"lastSuccessAt"`
	States        int        `json:"states"` // that the attempt read whole
}

// SourceStatuses lists the environment's sources by name.
func SourceStatuses(reader state.Reader, env string, now time.Time) ([]SourceStatus, error) {
	view, err := planner.NewCatalogView(reader, env)
	if err != nil {
		return nil, err
	}
	return sourceStatuses(reader, env, view, now)
}

func sourceStatuses(reader state.Reader, env string, view *planner.CatalogView, now time.Time) ([]SourceStatus, error) {
	records, err := healthByName(reader, env)
	if err != nil {
		return nil, err
	}
	interval := intervalSeconds(view)
	var statuses []SourceStatus
	for _, declared := range declaredSources(view) {
		statuses = append(statuses, statusOf(&declared.DriftSource, records[declared.Name], interval, now))
	}
	return statuses, nil
}

func statusOf(declared *kinds.DriftSource, health state.SourceHealth, intervalSeconds int, now time.Time) SourceStatus {
	// A server's failure stands until it succeeds. If it has stopped trying, it must not stand for ever.
	serverCounts := max(StaleAfter, 2*time.Duration(intervalSeconds)*time.Second)
	attempt := health.Latest
	if server := health.ByServer; server.Error != "" &&
		declared.ScannedBy != kinds.ScannedByClient && now.Sub(server.At) < serverCounts {
		attempt = server
	}
	status := SourceStatus{
		Name: declared.Name, Status: StatusOK, Error: orNil(attempt.Error), States: attempt.States,
		LastAttemptAt: orNil(health.Latest.At), LastSuccessAt: orNil(health.LastSuccessAt),
	}
	if attempt.At.IsZero() {
		status.Status = StatusNever
	} else if attempt.Error != "" {
		status.Status = StatusFailed
	}
	return status
}

func healthByName(reader state.Reader, env string) (map[string]state.SourceHealth, error) {
	records, err := reader.SourceHealth(env)
	byName := make(map[string]state.SourceHealth, len(records))
	for _, record := range records {
		byName[record.Source] = *record
	}
	return byName, err
}

// recordHealth notes the attempt to read each declared source.
func (s *scanner) recordHealth() error {
	records, err := healthByName(s.reader, s.env)
	if err != nil {
		return err
	}
	for _, from := range s.sources {
		if !from.isDeclared {
			continue
		}
		health, attempt := records[from.Name], from.attempt(s.stamp.Now)
		// A state given with -state says nothing of the declared locations, so it neither causes nor clears a
		// failure. That does not hold for a source that is left to clients, which may always pipe its state in.
		isBorrowed := from.Overridden && !s.byServer && from.spec.ScannedBy != kinds.ScannedByClient
		if !isBorrowed || attempt.Error == "" && health.Latest.Error == "" {
			health.Latest = attempt
			if attempt.Error == "" {
				health.LastSuccessAt = attempt.At
			}
		}
		if s.byServer {
			health.ByServer = attempt
		}
		health.Env, health.Source, health.Unmanaged = s.env, from.Name, len(s.storedUnmanaged[from.Name])
		s.batch.SourceHealth.Put = append(s.batch.SourceHealth.Put, &health)
	}
	return nil
}

const maxErrorLength = 2000

func (s *scannedSource) attempt(now time.Time) state.Attempt {
	failures := s.failures()
	attempt := state.Attempt{At: now, States: len(s.states) - len(failures)}
	if len(failures) > 0 {
		attempt.Error = words.Clip(words.Visible(failures[0].Detail), maxErrorLength)
	}
	if len(failures) > 1 {
		attempt.Error += fmt.Sprintf(" (%s failed too.)", words.Count(len(failures)-1, "other state"))
	}
	return attempt
}
