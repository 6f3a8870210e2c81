package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"terrantula/command/views"
	"terrantula/config/kinds"
)

// commands returns the flags that a suggested command needs in order to reach the page's catalog and environment.
func (v *visit) commands() views.Commands {
	commands := v.dashboard.Commands
	commands.After = slices.Clone(commands.After)
	if !v.dashboard.isLocal() {
		commands.After = []string{"-catalog", v.serverURL()}
	}
	// If a local dashboard was started in another scope, an environment variable may have chosen it, and would
	// apply to the suggested command too. So even "default" must then be spelled out.
	scope, started := v.catalog.Scope, v.dashboard.Catalog.Scope
	for _, flag := range []struct{ name, here, atStart string }{
		{"-org", scope.Project.Org, started.Project.Org},
		{"-project", scope.Project.Name, started.Project.Name},
		{"-env", scope.Env, started.Env},
	} {
		if flag.here != kinds.Default || v.dashboard.isLocal() && flag.atStart != kinds.Default {
			commands.After = append(commands.After, flag.name, flag.here)
		}
	}
	return commands
}

// serverURL returns the address that the visitor used. Behind a proxy, only the public URL has the right scheme.
func (v *visit) serverURL() string {
	if public, err := url.Parse(v.dashboard.Catalog.PublicURL); err == nil && strings.EqualFold(public.Host, v.Host) {
		return public.Scheme + "://" + v.Host
	} else if v.TLS != nil {
		return "https://" + v.Host
	}
	return "http://" + v.Host
}
