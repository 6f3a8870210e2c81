package trigger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terrantula/command/forge"
	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner/actions"
)

// maxBodyBytes keeps the body of a shared pull request under GitHub's limit of 65,536 characters.
const maxBodyBytes = 60_000

// repository names the repository for a message. Forges ignore the case of its name.
func (p pullRequest) repository() string {
	address := strings.TrimRight(kinds.PublicLocation(p.proposal.APIURL), "/")
	return strings.ToLower(p.proposal.Repo) + " at " + cmp.Or(address, p.proposal.Forge)
}

// Destination implements actions.Shared.
func (p pullRequest) Destination() string { return p.repository() + " " + p.proposal.Base }

// Claim implements actions.Shared.
func (p pullRequest) Claim() string {
	return "the branch " + words.Quote(p.proposal.Branch) + " of " + p.repository()
}

// Join implements actions.Shared. The pull request has the first run's branch, and the files of all runs in order.
func (p pullRequest) Join(others []actions.Trigger) (actions.Trigger, error) {
	proposals := []*forge.Proposal{p.proposal}
	for _, other := range others {
		proposals = append(proposals, other.(pullRequest).proposal)
	}
	joined := *p.proposal
	joined.Files, joined.Body = nil, joinBodies(proposals)
	for _, proposal := range proposals {
		joined.Files = append(joined.Files, proposal.Files...)
	}
	if slices.ContainsFunc(proposals, func(other *forge.Proposal) bool { return other.Title != joined.Title }) {
		joined.Title += fmt.Sprintf(", and %d more", len(others))
	}
	p.proposal = &joined
	return p, joined.Check()
}

// joinBodies lists the titles of the runs, and then their bodies, each text once.
func joinBodies(proposals []*forge.Proposal) string {
	var titles, bodies []string
	for _, proposal := range proposals {
		titles = append(titles, "- "+actions.MarkdownText(proposal.Title))
		bodies = append(bodies, proposal.Body)
	}
	body := strings.Join(slices.Compact(titles), "\n") + "\n\n" + strings.Join(slices.Compact(bodies), "\n\n")
	return words.Clip(strings.TrimSpace(body), maxBodyBytes)
}
