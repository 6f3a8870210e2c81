package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/cli/browser"

	"terrantula/command/backend"
	"terrantula/command/backend/browse"
	"terrantula/command/server"
	"terrantula/command/server/dashboard"
)

// dashboardAddress is tried first, so that bookmarks keep working.
const dashboardAddress = "127.0.0.1:8421"

var dashboardCommand = definition{
	name:     "dashboard",
	synopsis: "Look at the catalog in a browser",
	details: "It serves this machine only, and prints a link that signs in one browser, once. " +
		"Other commands keep working meanwhile. " +
		`For a dashboard that a team shares, use "terrantula serve".`,
	example: "terrantula dashboard -env prod",
	setup: func(f *flags) action {
		var listen string
		var noOpen bool
		f.text(&listen, "listen",
			"The loopback `ADDRESS` to listen on. Default: "+dashboardAddress+", or a free port if that is taken.")
		f.toggle(&noOpen, "no-open", "Only print the link; do not open a browser.")
		return func(s *session, args []string) error {
			if location := s.catalogLocation(); parseServerURL(location) != nil && isServer(location) {
				return fmt.Errorf("that server has a dashboard of its own; open %s and sign in with your token",
					strings.TrimRight(location, "/")+dashboard.Root)
			}
			return withLocal(func(s *session, catalog *backend.Local, _ []string) error {
				return showDashboard(s, catalog, listen, !noOpen)
			})(s, args)
		}
	},
}

func showDashboard(s *session, catalog *backend.Local, address string, open bool) error {
	heapBudget.Store(applyBudget)
	// Refuses a catalog, project or environment that is not there.
	if _, err := browse.New(catalog).ScanCoverage(s.ctx); err != nil {
		return err
	}
	listener, err := listenOnLoopback(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	commands := s.commands()
	commands.After = nil
	if s.flags.catalog != "" { // each page adds its own scope
		commands.After = []string{"-catalog", catalog.Location}
	}
	local := server.NewLocalDashboard(*catalog, commands, s.logger)
	link := local.SignInLink(listener.Addr())
	s.out.Linef("%s", link)
	s.diagnostics.Linef("That link signs in one browser, once. Ctrl-C stops the dashboard.")
	if err := cmp.Or(s.out.Flush(), s.diagnostics.Flush()); err != nil {
		return err
	}
	if open {
		go func() { // on some systems, OpenURL blocks until the browser exits
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			if browser.OpenURL(link) != nil {
				s.logger.Debug("no browser could be opened")
			}
		}()
	}
	return local.Serve(s.ctx, listener)
}

func listenOnLoopback(address string) (net.Listener, error) {
	if address == "" {
		if listener, err := net.Listen("tcp", dashboardAddress); err == nil {
			return listener, nil
		}
		address = "127.0.0.1:0"
	}
	if host, _, err := net.SplitHostPort(address); err != nil || !server.IsLoopback(host) {
		return nil, errors.New(`-listen takes a loopback address and a port, such as ` + dashboardAddress +
			`; for a dashboard that others can reach, use "terrantula serve"`)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with -listen", err)
	}
	return listener, nil
}
