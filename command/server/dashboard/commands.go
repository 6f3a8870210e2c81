package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"terrantula/command/views"
	"terrantula/config/kinds"
)

// commands spells the commands that a page suggests, so that they reach its catalog and environment.
func (v *visit) commands() views.Commands {
	commands := v.dashboard.Commands
	commands.After = slices.Clone(commands.After)
	if !v.dashboard.isLocal() {
		commands.After = []string{"-catalog", v.serverURL()}
	}
	// Where the dashboard was started in another scope, a variable may say so to the command too.
	scope, started := v.catalog.Scope, v.dashboard.Catalog.Scope
	for _, flag := range [][3]string{{"-org", scope.Project.Org, started.Project.Org}, {"-project", scope.Project.Name, started.Project.Name}, {"-env", scope.Env, started.Env}} {
		if flag[1] != kinds.Default || v.dashboard.isLocal() && flag[2] != kinds.Default {
			commands.After = append(commands.After, flag[:2]...)
		}
	}
	return commands
}

// serverURL returns the address by which the visitor came. Behind a proxy, only the public URL has its scheme.
func (v *visit) serverURL() string {
	if public, err := url.Parse(v.dashboard.Catalog.PublicURL); err == nil && strings.EqualFold(public.Host, v.Host) {
		return public.Scheme + "://" + v.Host
	} else if v.TLS != nil {
		return "https://" + v.Host
	}
	return "http://" + v.Host
}
