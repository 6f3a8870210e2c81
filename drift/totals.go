package drift

import (
	"time"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// Totals is the standing drift of one environment, as the catalog has it.
type Totals struct {
	Env        string
	OpenEvents int
	Missing    int
	Unmanaged  int // an entity that several sources have found counts once
	Sources    []SourceTotals
}

// SourceTotals is the part of Totals that belongs to one declared source.
type SourceTotals struct {
	SourceStatus
	Unmanaged int
}

// TotalsOf returns the totals of each of the environments.
func TotalsOf(reader state.Reader, envs []string, now time.Time) ([]Totals, error) {
	view, err := planner.NewProjectView(reader)
	if err != nil {
		return nil, err
	}
	sources, interval := view.SourcesByEnv(), intervalSeconds(view.CatalogView)
	all := make([]Totals, len(envs))
	for i, env := range envs {
		open, err := reader.CountOpenEvents(env, now)
		if err != nil {
			return nil, err
		}
		missing, err := reader.MissingEntities(env)
		if err != nil {
			return nil, err
		}
		all[i] = Totals{Env: env, OpenEvents: open, Missing: len(missing)}
		if err := all[i].addSources(reader, sources[env], interval, now); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (t *Totals) addSources(reader state.Reader, sources []*kinds.DriftSource, interval int, now time.Time) error {
	if len(sources) == 0 {
		return nil
	}
	health, err := healthByName(reader, t.Env)
	if err != nil {
		return err
	}
	recorded, err := recordedUnmanaged(reader, t.Env, health)
	if err != nil {
		return err
	}
	distinct := map[kinds.Address]bool{}
	for _, declared := range sources {
		unmanaged, err := stillUnmanaged(reader, t.Env, recorded[declared.Name])
		if err != nil {
			return err
		}
		for _, entity := range unmanaged {
			distinct[entity.Address] = true
		}
		status := statusOf(declared, health[declared.Name], interval, now)
		t.Sources = append(t.Sources, SourceTotals{status, len(unmanaged)})
	}
	t.Unmanaged = len(distinct)
	return nil
}

// recordedUnmanaged returns what each source last found unmanaged. It reads nothing if health says that none has any.
func recordedUnmanaged(
	reader state.Reader, env string, health map[string]state.SourceHealth,
) (map[string][]state.UnmanagedEntity, error) {
	count := 0
	for _, source := range health {
		count += source.Unmanaged
	}
	if count == 0 {
		return nil, nil
	}
	records, err := reader.Unmanaged(env)
	bySource := map[string][]state.UnmanagedEntity{}
	for _, record := range records {
		bySource[record.Source] = record.Entities
	}
	return bySource, err
}
