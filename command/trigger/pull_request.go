package trigger

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"terrantula/command/forge"
	"terrantula/config/value"
	"terrantula/planner/actions"
	"terrantula/state"
)

// PullRequest implements actions.Triggers.
func (n Network) PullRequest(p actions.PullRequest) (actions.Trigger, error) {
	proposal := &forge.Proposal{
		Forge: p.Forge, APIURL: p.APIURL, Repo: p.Repo, Base: p.Base, Branch: p.Branch,
		Title: p.Title, Body: p.Body, Token: p.Token, RunID: p.RunID, Transport: n.Transport,
	}
	for _, file := range p.Files {
		proposal.Files = append(proposal.Files, forge.File(file))
	}
	if err := proposal.Check(); err != nil {
		return nil, err
	}
	address, err := url.Parse(cmp.Or(p.APIURL, "https://api.github.com"))
	if err != nil {
		return nil, err
	}
	return pullRequest{proposal}, n.allow(address)
}

type pullRequest struct{ proposal *forge.Proposal }

func (p pullRequest) Fire(ctx context.Context) (actions.Progress, error) {
	opened, err := p.proposal.Open(ctx)
	if err != nil && !forge.IsTransient(err) && ctx.Err() == nil {
		return actions.Progress{Status: state.Failed, Error: err.Error()}, nil
	}
	return p.progress(opened), err
}

func (p pullRequest) Poll(ctx context.Context, metadata value.Value) (actions.Progress, error) {
	number, _ := metadata.Get("number").AsInt()
	found, err := p.proposal.Find(ctx, number)
	return p.progress(found), err
}

func (p pullRequest) Stop(ctx context.Context, metadata value.Value) error {
	if number, opened := metadata.Get("number").AsInt(); opened {
		return p.proposal.Close(ctx, number)
	}
	return nil
}

func (p pullRequest) progress(request *forge.PullRequest) actions.Progress {
	progress := actions.Progress{Status: state.Running}
	if request == nil {
		return progress
	}
	progress.Metadata = value.Object().With("number", value.Int(request.Number)).With("url", value.Text(request.URL)).With("branch", value.Text(p.proposal.Branch))
	switch request.State {
	case forge.PullMerged:
		progress.Status = state.Succeeded
	case forge.PullClosed:
		progress.Status, progress.Error = state.Failed, fmt.Sprintf("pull request %d was closed without being merged", request.Number)
	}
	return progress
}
