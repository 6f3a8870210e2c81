package command

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"

	"terrantula/command/backend"
	"terrantula/command/server"
	"terrantula/command/server/dashboard"
	"terrantula/command/trigger"
	"terrantula/config/kinds"
	"terrantula/drift/source"
	"terrantula/state"
	"terrantula/state/bolt"
	"terrantula/state/network"
)

var serveCommand = definition{
	name:     "serve",
	synopsis: "Serve the API and the dashboard, and watch for drift",
	details: `Every request needs a token; make the first with "terrantula tokens create" before serving. ` +
		"Only one server can use a catalog file; any number can share PostgreSQL. " +
		"After SIGTERM, requests in progress may finish.",
	example: "terrantula serve -listen 127.0.0.1:8420 -state-root states/ -allow-host tfstate-bucket",
	setup: func(f *flags) action {
		sv := &serveOptions{listen: "127.0.0.1:8420"}
		f.text(&sv.listen, "listen", "The `ADDRESS` to listen on. Default: 127.0.0.1:8420.")
		f.text(&sv.stateRoot, "state-root",
			"Read drift sources' files only from `DIR`/ORG/PROJECT. Default: the working directory.")
		f.list(&sv.allowedHosts, "allow-host",
			"A `HOST`, S3 bucket, gs://BUCKET or azurerm://ACCOUNT that the server may reach.")
		f.text(&sv.certificate, "tls-cert", "Serve HTTPS with the certificate chain in `FILE`.")
		f.text(&sv.key, "tls-key", "The certificate's private key `FILE`.")
		return withLocal(sv.run)
	},
}

type serveOptions struct {
	listen, stateRoot string
	allowedHosts      []string
	certificate, key  string
}

func (sv *serveOptions) run(s *session, catalog *backend.Local, _ []string) error {
	heapBudget.Store(applyBudget)
	config, err := sv.config(s, catalog)
	if err != nil {
		return err
	}
	s.serverLog = config.Logger
	certificate, err := sv.loadCertificate()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", sv.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	defer listener.Close()
	address := "http://" + listener.Addr().String()
	if certificate != nil {
		address = "https://" + listener.Addr().String()
	}
	config.Catalog.PublicURL = cmp.Or(catalog.PublicURL, address)
	config.IsOwnName = sv.ownNames(config.Catalog.PublicURL, certificate)
	if err := prepareCatalog(s, catalog, config.Catalog.PublicURL, config.Logger); err != nil {
		return err
	}
	dashboardURL := strings.TrimRight(config.Catalog.PublicURL, "/") + dashboard.Root
	config.Logger.Info("listening",
		"address", address, "dashboard", dashboardURL, "catalog", catalog.Location, "version", version)
	return server.New(config).Serve(s.ctx, listener, certificate)
}

func (sv *serveOptions) config(s *session, catalog *backend.Local) (server.Config, error) {
	allowed, err := network.NewAllowList(sv.allowedHosts)
	if err != nil {
		return server.Config{}, fmt.Errorf("-allow-host: %w", err)
	}
	unconfined := s.finder()
	catalog.Triggers = trigger.Network{Transport: allowed.Guard(unconfined.Transport), Allowed: allowed.CheckURL}
	return server.Config{
		Catalog: *catalog, Version: version,
		ExtraState: s.process.Getenv("TERRANTULA_OSS_TFSTATE_PATH"), ExtraFinder: unconfined,
		Finder: func(project state.ProjectKey) *source.Finder {
			confined := *unconfined
			confined.Confine = &source.Confinement{
				Directory: filepath.Join(cmp.Or(sv.stateRoot, "."), project.Org, project.Name), Allowed: allowed,
			}
			return &confined
		},
		Logger: hclog.New(&hclog.LoggerOptions{
			Name: "terrantula", Output: s.process.Stderr, JSONFormat: !isTerminal(s.process.Stderr),
			Level: cmp.Or(hclog.LevelFromString(s.process.Getenv("TERRANTULA_LOG")), hclog.Info),
		}),
	}, nil
}

// ownNames returns a test for the server's own host names: the one that it listens on, the one in its public URL,
// and those in its certificate.
func (sv *serveOptions) ownNames(publicURL string, certificate *tls.Certificate) func(string) bool {
	listening, _, _ := net.SplitHostPort(sv.listen) // net.Listen has accepted it
	public := cmp.Or(parseServerURL(publicURL), &url.URL{}).Hostname()
	return func(name string) bool {
		return name != "" && (strings.EqualFold(name, listening) || strings.EqualFold(name, public) ||
			certificate != nil && certificate.Leaf.VerifyHostname(name) == nil)
	}
}

func (sv *serveOptions) loadCertificate() (*tls.Certificate, error) {
	if (sv.certificate == "") != (sv.key == "") {
		return nil, errors.New("-tls-cert and -tls-key go together")
	} else if sv.certificate == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(sv.certificate, sv.key)
	if err != nil {
		return nil, fmt.Errorf("-tls-cert and -tls-key: %w", err)
	}
	return &certificate, nil
}

// prepareCatalog creates the catalog if there is none, and warns if it has no tokens. If the catalog is a file, it
// locks the file for this process.
func prepareCatalog(s *session, catalog *backend.Local, address string, logger hclog.Logger) error {
	projects, err := catalog.Store.Projects(s.ctx)
	if err == nil && len(projects) == 0 {
		_, err = catalog.CreateProject(s.ctx)
		if kinds.ReasonOf(err) == kinds.Conflict { // another server was faster
			err = nil
		}
	}
	tokens := 0
	for i := 0; err == nil && i < len(projects); i++ {
		err = catalog.Store.View(s.ctx, projects[i].Key(), func(reader state.Reader) error {
			stored, err := reader.Tokens()
			tokens += len(stored)
			return err
		})
	}
	if err != nil {
		return err
	}
	file, isFile := catalog.Store.(*bolt.Store)
	if tokens == 0 {
		remedy := "run this"
		if isFile {
			remedy = "stop the server, run this, and start it again"
		}
		logger.Warn("there is no token yet, so every request is refused; "+remedy,
			"command", s.commands().Line("tokens create", "-name", "admin", "-role", "admin"))
	}
	if isFile {
		return file.Hold(s.ctx, address)
	}
	return nil
}
