package source

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"terrantula/state/network"
)

// TFCAccount is the address and token of HCP Terraform or Terraform Enterprise.
type TFCAccount struct {
	Address *url.URL
	Token   string
}

// maxAPIResponseBytes is large because a state version lists all of its resources.
const maxAPIResponseBytes = 64 << 20

const errNotTFC network.Problem = "the response did not come from HCP Terraform's API; " +
	"check TFE_ADDRESS or TF_CLOUD_HOSTNAME"

// tfcRemedies returns the advice for a failed request. The caller explains 404, which the API returns both for
// what does not exist and for what the token may not see.
func tfcRemedies(notFound string) network.Remedies {
	return network.Remedies{
		http.StatusUnauthorized: "the token in this host's TF_TOKEN_ variable is wrong or has expired, " +
			"so create a new one",
		http.StatusForbidden: "give the token's team permission to read the workspace's state versions",
		http.StatusNotFound:  notFound,
	}
}

func findWorkspace(access hostAccess, location string) ([]State, error) {
	_, names, _ := strings.Cut(location, "://")
	organization, workspace, _ := strings.Cut(names, "/")
	if !isTFCName(organization) || !isTFCName(workspace) {
		return nil, errors.New("it does not name a workspace; write tfc://ORGANIZATION/WORKSPACE, " +
			"and put any other host in TFE_ADDRESS or TF_CLOUD_HOSTNAME")
	}
	account, err := access.tfcAccount()
	if err != nil {
		return nil, err
	}
	server := origin{access: access, address: account.Address, authorization: "Bearer " + account.Token}
	// Each attempt asks for the address again, because a signed one expires.
	download := func(ctx context.Context, known string, consume func(io.Reader) error) (string, error) {
		version, err := currentStateVersion(ctx, server, organization, workspace)
		if err != nil {
			return "", err
		}
		if known != "" && version.ID == known {
			return known, ErrUnchanged
		}
		target, err := server.address.Parse(version.Attributes.DownloadURL)
		if err != nil {
			return "", errNotTFC
		}
		remedies := tfcRemedies("the state version is gone, or the token may not read it")
		//nolint:bodyclose // ReadBody closes it
		response, err := server.get(ctx, target, nil, remedies)
		if err != nil {
			return "", err
		}
		return version.ID, network.ReadBody(response.Body, consume)
	}
	return []State{remoteState(location, location, access.retry, download)}, nil
}

func isTFCName(name string) bool {
	return strings.Trim(name, ".") != "" && !strings.ContainsAny(name, "/\\?#@:*% ")
}

// currentStateVersion asks the API for a workspace's current state, and where it can be downloaded. That takes two
// requests, because the state version can only be looked up by the workspace's id.
func currentStateVersion(ctx context.Context, server origin, organization, name string) (tfcResource, error) {
	workspace, err := getTFCResource(ctx, server, "workspaces",
		"organizations/"+url.PathEscape(organization)+"/workspaces/"+url.PathEscape(name),
		"there is no such workspace or the token may not see it, so check both names, "+
			"and TFE_ADDRESS or TF_CLOUD_HOSTNAME")
	if err != nil {
		return tfcResource{}, err
	}
	if !isTFCName(workspace.ID) {
		return tfcResource{}, errNotTFC
	}
	version, err := getTFCResource(ctx, server, "state-versions",
		"workspaces/"+url.PathEscape(workspace.ID)+"/current-state-version",
		"the workspace has no state yet, or the token may not read its state versions")
	if err != nil {
		return tfcResource{}, err
	}
	if version.Attributes.DownloadURL == "" {
		return tfcResource{}, errors.New("its current state version cannot be downloaded; " +
			"wait for the run to finish, and check that the token may read state versions, not only outputs")
	}
	return version, nil
}

// tfcResource holds the fields that we use of a workspace or a state version.
type tfcResource struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	Attributes struct {
		DownloadURL string `json:"hosted-state-download-url"`
	} `json:"attributes"`
}

// getTFCResource fetches one JSON:API resource of the given type. notFound is the advice for a 404.
func getTFCResource(ctx context.Context, server origin, resourceType, path, notFound string) (tfcResource, error) {
	target, err := server.address.Parse("/api/v2/" + path)
	if err != nil {
		return tfcResource{}, errNotTFC
	}
	response, err := server.get(ctx, target, http.Header{"Accept": {"application/vnd.api+json"}}, tfcRemedies(notFound))
	if err != nil {
		return tfcResource{}, err
	}
	defer response.Body.Close()
	var document struct {
		Data tfcResource `json:"data"`
	}
	err = json.UnmarshalRead(io.LimitReader(response.Body, maxAPIResponseBytes), &document)
	if problem, ok := errors.AsType[network.Problem](err); ok { // the response was cut off
		return tfcResource{}, problem
	}
	// The decoder's own error is not shown, because it may quote the response.
	if err != nil || document.Data.Type != resourceType {
		return tfcResource{}, errNotTFC
	}
	return document.Data, nil
}
