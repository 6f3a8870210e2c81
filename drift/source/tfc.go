package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/go-tfe"

	"terrantula/state/network"
)

// TFCAccount reaches HCP Terraform or a Terraform Enterprise.
type TFCAccount struct {
	Address *url.URL
	Token   string
}

const maxAPIAnswerBytes = 64 << 20 // a state version lists its resources

const errNotTFC network.Problem = "the answer is not that of HCP Terraform's API; check TFE_ADDRESS"

// tfcRemedies takes the meaning of 404, which the API also answers for what a token may not see.
func tfcRemedies(notFound string) network.Remedies {
	return network.Remedies{
		http.StatusUnauthorized: "the token in this host's TF_TOKEN_ variable is wrong or has expired, so create a new one",
		http.StatusForbidden:    "give the token's team permission to read the workspace's state versions",
		http.StatusNotFound:     notFound,
	}
}

func (f *Finder) findWorkspace(location, names string) ([]State, error) {
	organization, workspace, _ := strings.Cut(names, "/")
	if !isTFCName(organization) || !isTFCName(workspace) {
		return nil, errors.New("it does not name a workspace; write tfc://ORGANIZATION/WORKSPACE, and put any other host in TFE_ADDRESS")
	}
	account, err := f.TFC()
	if err != nil {
		return nil, err
	}
	server := origin{f, account.Address, "Bearer " + account.Token}
	return []State{{location, func(ctx context.Context, consume func(io.Reader) error) error {
		// Each attempt asks for the address again, because a signed one expires.
		return f.Retry.RetryCutOff(ctx, func() error {
			target, err := currentStateURL(ctx, server, organization, workspace)
			if err != nil {
				return err
			}
			// go-tfe's own Download holds the whole state in memory, and sends the token to any host.
			return server.download(ctx, target, tfcRemedies("the state version is gone, or the token may not read it"), consume)
		})
	}}}, nil
}

func isTFCName(name string) bool {
	return strings.Trim(name, ".") != "" && !strings.ContainsAny(name, "/\\?#@:*% ")
}

func currentStateURL(ctx context.Context, server origin, organization, name string) (*url.URL, error) {
	client, err := tfe.NewClient(&tfe.Config{
		Address:    server.address.String(),
		Token:      "added by the transport",
		HTTPClient: &http.Client{Transport: tfcTransport(server)},
	})
	if err != nil {
		return nil, explainTFC(err)
	}
	workspace, err := client.Workspaces.Read(ctx, organization, name)
	if err != nil {
		return nil, explainTFC(err)
	}
	version, err := client.StateVersions.ReadCurrent(ctx, workspace.ID)
	if err != nil {
		return nil, explainTFC(err)
	}
	if version.DownloadURL == "" {
		return nil, errors.New("its current state version cannot be downloaded; wait for the run to finish, and check that the token may read state versions, not only outputs")
	}
	target, err := server.address.Parse(version.DownloadURL)
	if err != nil {
		return nil, errNotTFC
	}
	return target, nil
}

// tfcTransport lets go-tfe see only successes. Given a 429 it would retry 30 times and wait
// without limit, and on a malformed rate limit header it exits the process. Its opening ping
// takes no context and only fetches that limit, so it is answered here.
func tfcTransport(server origin) network.Sender {
	return func(request *http.Request) (*http.Response, error) {
		response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: request}
		if request.URL.Path == tfe.DefaultBasePath+tfe.PingEndpoint {
			return response, nil
		}
		notFound := "the workspace has no state yet, or the token may not read its state versions"
		if strings.HasPrefix(request.URL.Path, tfe.DefaultBasePath+"organizations/") {
			notFound = "there is no such workspace or the token may not see it, so check both names and TFE_ADDRESS"
		}
		body, err := server.get(request.Context(), request.URL, http.Header{"Accept": {tfe.ContentTypeJSONAPI}}, tfcRemedies(notFound))
		if err != nil {
			return nil, err
		}
		response.Body = http.MaxBytesReader(nil, body, maxAPIAnswerBytes)
		return response, nil
	}
}

func explainTFC(err error) network.Problem {
	if known, ok := errors.AsType[network.Problem](err); ok {
		return known
	}
	return errNotTFC
}
