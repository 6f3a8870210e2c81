package command

import (
	"terrantula/command/backend"
	"terrantula/command/views"
)

var cellsListCommand = definition{
	name:     "cells list",
	synopsis: "List the cells with their members and the capacity used",
	example:  "terrantula cells list -env prod",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Entities, _ []string) error {
			cells, err := catalog.Cells(s.ctx)
			return present(s, cells, err, (*views.Text).Cells)
		})
	},
}
