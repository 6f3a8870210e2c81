package trigger

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"terrantula/command/forge"
	"terrantula/config/value"
	"terrantula/planner/actions"
	"terrantula/state"
)

// pullRequest opens a pull request. The run succeeds when it is merged, and fails if it is closed.
type pullRequest struct{ proposal *forge.Proposal }

func newPullRequest(n Network, f *actions.Fields) (actions.Trigger, error) {
	runID := cmp.Or(f.Run.FirstRun, f.Run.ID)
	proposal := &forge.Proposal{
		Forge:     cmp.Or(f.Text("forge", actions.InLine), forge.GitHub),
		APIURL:    f.Text("apiUrl", actions.InURL),
		Repo:      f.Text("repo", actions.InPath),
		Base:      f.Text("base", actions.InLine),
		Branch:    cmp.Or(f.Text("branch", actions.InLine), "terrantula/"+runID),
		Title:     cmp.Or(f.Text("title", actions.InLine), strings.TrimSpace(f.Run.Action+" "+f.Run.EntityName)),
		Body:      f.Text("body", actions.InMarkdown),
		Token:     f.Text("auth.token", actions.InLine),
		Files:     renderFiles(f),
		RunID:     runID,
		Transport: n.Transport,
	}
	if err := proposal.Check(); err != nil {
		return nil, err
	}
	address, err := url.Parse(proposal.Address())
	if err != nil {
		return nil, err
	}
	return pullRequest{proposal}, n.allow(address)
}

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
	return p.proposal.Withdraw(ctx)
}

func (p pullRequest) progress(request *forge.PullRequest) actions.Progress {
	progress := actions.Progress{Status: state.Running}
	if request == nil {
		return progress
	}
	progress.Metadata = value.Object().
		With("number", value.Int(request.Number)).
		With("url", value.Text(request.URL)).
		With("branch", value.Text(p.proposal.Branch))
	switch request.State {
	case forge.PullOpen:
		if request.Conflicts {
			progress.Error = fmt.Sprintf("pull request %d conflicts with its base, which has changed; "+
				"resolve that at %s, or cancel the run and start it again", request.Number, request.URL)
		}
	case forge.PullMerged:
		progress.Status = state.Succeeded
	case forge.PullClosed:
		progress.Status = state.Failed
		progress.Error = fmt.Sprintf("pull request %d was closed without being merged", request.Number)
	}
	return progress
}
