package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2/maybe"

	"terrantula/command/backend"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

const savedPlanVersion = 1

// savedPlan is the file that `plan -out` writes. Its Plan is only for display. An apply plans the Request again,
// and is refused unless the new plan has the same Digest.
type savedPlan struct {
	Version   int            `json:"terrantulaPlan"` // first, so that isSavedPlan need read only the start
	CatalogID string         `json:"catalogId"`      // "" if there was no catalog yet
	Org       string         `json:"org"`
	Project   string         `json:"project"`
	Env       string         `json:"env"`
	Digest    string         `json:"digest"`
	Request   *kinds.Request `json:"request"`
	Plan      *planner.Plan  `json:"plan"`
}

func savePlan(s *session, catalog backend.Blueprints, path string, request *kinds.Request, plan *planner.Plan) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && !isSavedPlan(path) {
		return fmt.Errorf("-out: %s exists and is not a saved plan, so it is not overwritten; choose another name",
			path)
	}
	id, err := catalog.CatalogID(s.ctx)
	if err != nil {
		return err
	}
	s.locateFindings(plan.Findings)
	content, err := json.Marshal(savedPlan{
		Version:   savedPlanVersion,
		CatalogID: id,
		Org:       s.scope.Project.Org,
		Project:   s.scope.Project.Name,
		Env:       s.scope.Env,
		Digest:    plan.Digest(),
		Request:   request,
		Plan:      plan,
	}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = maybe.WriteFile(filepath.Clean(path), append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan to %s: %w", path, err)
	}
	return nil
}

func isSavedPlan(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64)) // after an error, judge by what was read
	return strings.HasPrefix(string(bytes.Join(bytes.Fields(start), nil)), `{"terrantulaPlan":`)
}

func loadPlan(path string) (*savedPlan, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved plan %s: %w", path, errors.Unwrap(err))
	}
	if !isSavedPlan(path) {
		return nil, fmt.Errorf(`%s is not a saved plan; make one with "terrantula plan -out FILE"`, path)
	}
	var saved savedPlan
	err = json.Unmarshal(content, &saved) // the version comes first, so it is set even after an error
	switch {
	case saved.Version > savedPlanVersion:
		return nil, fmt.Errorf("%s was saved by a newer Terrantula (plan format %d); upgrade, or plan again",
			path, saved.Version)
	case err != nil || saved.Request == nil || saved.Plan == nil ||
		cmp.Or(kinds.CheckScopeName(saved.Org), kinds.CheckScopeName(saved.Project),
			kinds.CheckScopeName(saved.Env)) != nil:
		return nil, fmt.Errorf("the saved plan %s is damaged or cut off; plan again", path)
	case saved.Plan.Digest() != saved.Digest:
		return nil, fmt.Errorf("the saved plan %s has been altered: what it shows is not what it would "+
			"apply; plan again", path)
	}
	return &saved, nil
}

// adoptScope makes the plan's project and environment the session's, unless the user has asked for others.
func (saved *savedPlan) adoptScope(s *session) error {
	for _, setting := range [][3]string{
		{"organisation", cmp.Or(s.flags.org, s.process.Getenv("TERRANTULA_ORG_ID")), saved.Org},
		{"project", cmp.Or(s.flags.project, s.process.Getenv("TERRANTULA_PROJECT_ID")), saved.Project},
		{"environment", cmp.Or(s.flags.env, s.process.Getenv("TERRANTULA_ENV_NAME")), saved.Env},
	} {
		if asked, planned := setting[1], setting[2]; asked != "" && asked != planned {
			return fmt.Errorf("the plan was made for %s %s, not %s; plan again for that one",
				setting[0], words.Quote(planned), words.Quote(asked))
		}
	}
	s.scope = backend.Scope{Project: state.ProjectKey{Org: saved.Org, Name: saved.Project}, Env: saved.Env}
	return nil
}

// backend opens the catalog, and checks that it is the one that the plan was made against.
func (saved *savedPlan) backend(s *session) (backend.Blueprints, error) {
	if err := saved.adoptScope(s); err != nil {
		return nil, err
	}
	catalog, err := s.backend()
	if err != nil {
		return nil, err
	}
	id, err := catalog.CatalogID(s.ctx)
	if err == nil && saved.CatalogID != "" && id != saved.CatalogID {
		err = fmt.Errorf("the plan is stale: it was made against a different catalog than %s; "+
			"check the location, or plan again", kinds.PublicLocation(s.catalogLocation()))
	}
	return catalog, err
}
