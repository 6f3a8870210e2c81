package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/planner"
	"terrantula/state"
)

// The browse files answer the dashboard's pages. Each reads what its page shows,
// from one snapshot, and none reads the whole catalog.

// Trouble is what is amiss with an entity.
type Trouble struct {
	Drift   int // open events
	Missing bool
}

// Any reports whether something is amiss.
func (t Trouble) Any() bool { return t.Drift > 0 || t.Missing }

// Gauge is a figure, and its ceiling if it has one.
type Gauge struct {
	Metric, Unit string
	Aggregate    string      // only over a cell
	Used, Max    kinds.Value // null if not computed; null if unlimited
}

// Share returns how much of the ceiling is used: 1 is full, and 0 stands for unknown too.
func (g Gauge) Share() float64 {
	if g.Used.IsNull() || g.Max.IsNull() {
		return 0
	}
	used, limit := g.Used.Rat(), g.Max.Rat()
	if limit.Sign() <= 0 {
		return float64(1 + used.Cmp(limit))
	}
	share, _ := used.Quo(used, limit).Float64()
	return share
}

// Summary is an entity as a list or a picture shows it. Its Cells are all that hold it, not only the listed ones.
type Summary struct {
	Entity
	Trouble
	Gauges []Gauge
}

// Tightest returns the gauge that is nearest to its ceiling, or else the first. It is nil if there is none.
func (s Summary) Tightest() *Gauge { return tightest(s.Gauges) }

// HasCeiling reports whether any of its metrics is limited.
func (s Summary) HasCeiling() bool { return s.Tightest() != nil && !s.Tightest().Max.IsNull() }

func tightest(gauges []Gauge) (nearest *Gauge) {
	for i, gauge := range gauges {
		if nearest == nil || !gauge.Max.IsNull() && (nearest.Max.IsNull() || gauge.Share() > nearest.Share()) {
			nearest = &gauges[i]
		}
	}
	return nearest
}

// browser reads one snapshot of an environment.
type browser struct {
	*Local
	reader state.Reader
	survey *planner.Survey
}

func browse[T any](ctx context.Context, l *Local, answer func(browser) (T, error)) (T, error) {
	return read(ctx, l, func(reader state.Reader) (result T, _ error) {
		survey, err := planner.NewSurvey(reader, l.Scope.Env)
		if err != nil {
			return result, err
		}
		return answer(browser{l, reader, survey})
	})
}

func (b browser) summarize(stored []*state.Entity) ([]Summary, error) {
	troubles, err := b.troubles(stored)
	if err != nil {
		return nil, err
	}
	entities, err := presentEntities(b.survey, stored)
	cells, summaries := b.survey.CellsOf(stored), make([]Summary, len(stored))
	for i, entity := range entities {
		entity.Cells = cells[i]
		summaries[i] = Summary{entity, troubles[entity.ID], gaugesOf(b.survey.EntityType(entity.EntityType), entity.Metrics)}
	}
	return summaries, err
}

func gaugesOf(t *kinds.EntityType, figures kinds.Value) []Gauge {
	gauges := make([]Gauge, len(t.Metrics))
	for i, metric := range t.Metrics {
		gauges[i] = Gauge{Metric: metric.Name, Unit: metric.Unit, Used: figures.Get(metric.Name)}
		for _, ceiling := range t.Constraints {
			if ceiling.Metric == metric.Name && (gauges[i].Max.IsNull() || kinds.Compare(ceiling.Max, gauges[i].Max) < 0) {
				gauges[i].Max = ceiling.Max
			}
		}
	}
	return gauges
}

// troubles returns what is amiss with the entities, by id.
func (b browser) troubles(entities []*state.Entity) (map[string]Trouble, error) {
	ids := make([]string, len(entities))
	for i, entity := range entities {
		ids[i] = entity.ID
	}
	sightings, err := b.reader.SightingsOf(b.Scope.Env, ids)
	if err != nil {
		return nil, err
	}
	troubles := map[string]Trouble{}
	for _, sighting := range sightings {
		if sighting != nil && sighting.Missing {
			troubles[sighting.EntityID] = Trouble{Missing: true}
		}
	}
	events, err := b.reader.EventsOf(ids)
	for _, event := range events {
		if trouble := troubles[event.EntityID]; event.StatusAt(b.now()) == state.Open {
			trouble.Drift++
			troubles[event.EntityID] = trouble
		}
	}
	return troubles, err
}

// driftedIDs returns the ids of the entities with open events, going by so many of the newest; 0 is all.
func (b browser) driftedIDs(limit int) (ids []string, whole bool, err error) {
	whole = true
	for event, err := range b.reader.Events(state.EventQuery{Env: b.Scope.Env, Live: true}) {
		if err != nil {
			return nil, false, err
		} else if event.StatusAt(b.now()) != state.Open {
			continue
		}
		if whole = limit == 0 || len(ids) < limit; !whole {
			break
		}
		ids = append(ids, event.EntityID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), whole, nil
}

// Outline is what every page says of its project.
type Outline struct {
	Environments []*state.Environment
	Revision     uint64
	OpenEvents   int
}

// Outline returns the outline. The environment need not exist.
func (l *Local) Outline(ctx context.Context) (Outline, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) (outline Outline, _ error) {
		project, err := reader.Project()
		if err != nil {
			return outline, err
		}
		if outline.Environments, err = l.environments(reader); err != nil {
			return outline, err
		}
		outline.Revision = project.Revision
		outline.OpenEvents, err = reader.CountOpenEvents(l.Scope.Env, l.now())
		return outline, err
	})
}

// Schema is what a page offers to filter by.
type Schema struct {
	EntityTypes []*kinds.EntityType
	Cells       []string
}

// Schema returns the entity types and the names of the cells.
func (l *Local) Schema(ctx context.Context) (Schema, error) {
	return browse(ctx, l, func(b browser) (Schema, error) {
		return Schema{definitionsOf[*kinds.EntityType](b.survey, kinds.KindEntityType), b.survey.Names(kinds.KindCell)}, nil
	})
}

func definitionsOf[T kinds.Definition](survey *planner.Survey, kind kinds.Kind) (all []T) {
	for _, definition := range survey.Definitions(kind) {
		all = append(all, definition.(T))
	}
	return all
}

// window returns up to limit entries from an offset on.
func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}
