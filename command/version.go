package command

import (
	"runtime"

	"terrantula/command/views"
)

// version is set by the linker when a release is built.
var version = "0.2.0-dev"

var versionCommand = definition{
	name:     "version",
	synopsis: "Print the version",
	example:  "terrantula version",
	setup: func(f *flags) action {
		f.jsonFlag()
		return func(s *session, _ []string) error {
			platform := runtime.GOOS + "_" + runtime.GOARCH
			return s.show(map[string]string{"version": version, "platform": platform}, func(t *views.Text) {
				t.Linef("Terrantula %s on %s", version, platform)
			})
		}
	},
}
