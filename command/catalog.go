package command

import (
	"errors"
	"fmt"
	"time"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/postgres"
	"terrantula/state/s3"
)

var catalogCheckCommand = definition{
	name:     "catalog check",
	synopsis: "Verify the catalog's pages, indexes and references",
	details:  "It checks every project and changes nothing. Through a server, it checks only the token's project.",
	example:  "terrantula catalog check",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Projects, _ []string) error {
			projects, err := withProgress(s, "Checking", func() ([]*state.Project, error) {
				return catalog.Check(s.ctx)
			})
			result := backend.CheckBody{OK: true, Projects: projects}
			return present(s, result, err, func(t *views.Text, _ backend.CheckBody) {
				t.Linef("The catalog is sound: %s checked.", words.Count(len(projects), "project"))
			})
		})
	},
}

var catalogCopyCommand = definition{
	name:     "catalog copy",
	args:     "DEST",
	synopsis: "Make a consistent copy of the whole catalog",
	details: "The copy has the same identity, ids and history, so a saved plan applies to it. " +
		"DEST is a path, s3://BUCKET/KEY or a postgres:// URL, and must not contain a catalog yet.",
	example: "terrantula catalog copy backup.db",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withLocal(func(s *session, catalog *backend.Local, args []string) error {
			projects, err := withProgress(s, "Copying", func() ([]*state.Project, error) {
				return copyCatalog(s, catalog, args[0])
			})
			destination := kinds.PublicLocation(args[0])
			return present(s, copyResult{destination, projects}, err, func(t *views.Text, _ copyResult) {
				t.Linef("Copied %s to %s.", words.Count(len(projects), "project"), words.Visible(destination))
			})
		})
	},
}

type copyResult struct {
	Destination string           `json:"destination"`
	Projects    []*state.Project `json:"projects"`
}

func copyCatalog(s *session, catalog *backend.Local, destination string) ([]*state.Project, error) {
	projects, err := catalog.Projects(s.ctx)
	if err != nil {
		return nil, err
	}
	original, ok := catalog.Store.(state.Copyable)
	if !ok {
		return nil, fmt.Errorf("the catalog %s cannot be copied; only one in a file, in S3 or in PostgreSQL can",
			catalog.Location)
	}
	target, err := s.openStore(destination)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	switch target := target.(type) {
	case *bolt.Store:
		return projects, original.CopyTo(s.ctx, destination)
	case *s3.Store:
		return projects, target.CopyFrom(s.ctx, original)
	case *postgres.Store:
		return projects, target.CopyFrom(s.ctx, original)
	}
	return nil, fmt.Errorf("a catalog cannot be copied to %s; "+
		"give the path of a new file, s3://BUCKET/KEY or a postgres:// URL", kinds.PublicLocation(destination))
}

var catalogCompactCommand = definition{
	name:     "catalog compact",
	synopsis: "Delete old history permanently, and shrink the catalog",
	details: "In every project, it deletes the revisions, closed drift events and finished runs that are older than " +
		"-before. You cannot roll back to a deleted revision.",
	example: "terrantula catalog compact -before 2026-01-01",
	setup: func(f *flags) action {
		var before time.Time
		f.timestamp(&before, "before",
			"Drop what is older than `WHEN`: a time, a date, or how long ago, such as 90d. Required.")
		f.jsonFlag()
		return withLocal(func(s *session, catalog *backend.Local, _ []string) error {
			if before.IsZero() {
				return errors.New("say how much history to keep, as in -before 2026-01-01 or -before 90d")
			}
			dropped, err := withProgress(s, "Compacting", func() (backend.Dropped, error) {
				return catalog.Compact(s.ctx, before)
			})
			return present(s, compactResult{dropped}, err, func(t *views.Text, _ compactResult) {
				t.Linef("Dropped %s.", dropped)
			})
		})
	},
}

type compactResult struct {
	Dropped backend.Dropped `json:"dropped"`
}
