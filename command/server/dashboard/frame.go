package dashboard

import (
	"net/http"
	"slices"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/command/server/access"
	"terrantula/state"
)

// frame is the navigation around a page.
type frame struct {
	backend.ProjectStatus
	backend.Scope
	Token   *state.Token
	Section string
	Local   bool
	// DriftHealth is set only on the pages that show the fleet, which would otherwise look healthy.
	browse.DriftHealth
}

// showsFleet reports whether a route is about the fleet as it is now.
func (r route) showsFleet() bool {
	return r.method == http.MethodGet && r.section != "import" && r.section != "history"
}

// MayImport reports whether the visitor may at least plan an import.
func (f *frame) MayImport() bool { return access.Require(f.Token, access.ApplyWrite) == nil }

// MayApply reports whether the visitor may apply an import. Running "drift scan" through a server needs the same
// rights.
func (f *frame) MayApply() bool { return f.MayImport() && access.MayWrite(f.Token) == nil }

// Sections are the parts of the navigation that are of use to the visitor.
func (f *frame) Sections() []string {
	var sections []string
	for _, r := range routes() {
		if r.section != "" && (r.section != "import" || f.MayImport()) {
			sections = append(sections, r.section)
		}
	}
	return slices.Compact(sections)
}

// OtherEnvironments are those that the visitor could go to instead.
func (f *frame) OtherEnvironments() []*state.Environment {
	return slices.DeleteFunc(slices.Clone(f.Environments), func(env *state.Environment) bool {
		return env.Name == f.Env
	})
}

// EnvExists is false until an apply creates the environment.
func (f *frame) EnvExists() bool { return len(f.OtherEnvironments()) < len(f.Environments) }
