package forge

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// job is what a CI system's environment says about the running job. The functions that read it fail only if
// they cannot get the pull request's number, and return the other fields even then.
type job struct {
	root, repo  string
	number      int
	commit, url string
}

func readGitHubJob(getenv func(string) string) (job, error) {
	j, err := readActionsJob(getenv)
	server := getenv("GITHUB_SERVER_URL")
	id := getenv("GITHUB_RUN_ID")
	if server != "" && j.repo != "" && id != "" {
		j.url = server + "/" + j.repo + "/actions/runs/" + id
	}
	return j, err
}

// readActionsJob reads what GitHub and Gitea have in common, which is everything but the link to the run.
// Gitea's link cannot be built: it has the run's number up to version 1.25 and its id after that, and a job is
// not told the version.
func readActionsJob(getenv func(string) string) (job, error) {
	j := job{root: getenv("GITHUB_API_URL"), repo: getenv("GITHUB_REPOSITORY"), commit: getenv("GITHUB_SHA")}
	path := getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return j, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return j, fmt.Errorf("cannot read the event that GITHUB_EVENT_PATH names: %w; "+
			"make the file readable, or use -pr", err)
	}
	number, head, ok := parseEvent(content)
	if !ok {
		return j, fmt.Errorf("%s, which GITHUB_EVENT_PATH names, is not an event in JSON; "+
			"correct the variable, or use -pr", path)
	}
	// Prefer the pull request's head. GITHUB_SHA is then a test merge commit, which no reviewer has seen.
	j.number = number
	j.commit = cmp.Or(head, j.commit)
	return j, nil
}

// parseEvent returns the pull request that an event is about, if any, and its head commit, if the event has it.
func parseEvent(content []byte) (number int, head string, ok bool) {
	var event struct {
		PullRequest struct {
			Number int `json:"number"`
			Head   struct {
				SHA string `json:"sha"`
			} `json:"head"`
		} `json:"pull_request"`
		Issue struct {
			Number      int       `json:"number"`
			PullRequest *struct{} `json:"pull_request"`
		} `json:"issue"`
	}
	if json.Unmarshal(content, &event, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return 0, "", false
	}
	number = event.PullRequest.Number
	if event.Issue.PullRequest != nil { // a comment on a pull request
		number = event.Issue.Number
	}
	return max(number, 0), event.PullRequest.Head.SHA, true
}

func readGitLabJob(getenv func(string) string) (job, error) {
	j := job{
		root: getenv("CI_API_V4_URL"),
		// In a fork's pipeline, the merge request belongs to another project than the job.
		repo: cmp.Or(getenv("CI_MERGE_REQUEST_PROJECT_ID"), getenv("CI_PROJECT_ID")),
		// The first is set only where the second is a test merge commit.
		commit: cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), getenv("CI_COMMIT_SHA")),
		url:    cmp.Or(getenv("CI_JOB_URL"), getenv("CI_PIPELINE_URL")),
	}
	if text := getenv("CI_MERGE_REQUEST_IID"); text != "" {
		number, err := strconv.Atoi(text)
		if err != nil || number <= 0 {
			return j, fmt.Errorf("CI_MERGE_REQUEST_IID is %q, not the number of a merge request; "+
				"correct it, or use -pr", text)
		}
		j.number = number
	}
	return j, nil
}
