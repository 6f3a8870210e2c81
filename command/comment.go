package command

import (
	"errors"
	"fmt"
	"math"
	"net/url"

	"terrantula/command/forge"
	"terrantula/command/views"
	"terrantula/config/kinds"
	"terrantula/config/words"
)

// commenter posts a command's report on the current pull request.
type commenter struct {
	topic     string // which comment it updates; plan and apply share one
	wanted    bool
	ifChanged bool // post no new comment when there is nothing to report
	key       string
	overrides forge.Overrides
	posted    bool
}

func (c *commenter) declare(f *flags, topic string) {
	c.topic = topic
	f.toggle(&c.wanted, "comment", "Post the result on the current pull request, and keep that one comment up to date.")
	f.toggle(&c.ifChanged, "comment-if-changed",
		"Like -comment, but post no new comment when there is nothing to report. An existing one is still updated.")
	f.text(&c.key, "comment-key",
		"Keep a separate comment under this `KEY`, as for a second blueprint of one environment.")
	f.choice(&c.overrides.Forge, "forge",
		"The forge's `NAME`. Default: the CI job's.", forge.GitHub, forge.GitLab, forge.Gitea)
	f.text(&c.overrides.URL, "forge-url", "The `URL` of the forge's API. Default: the CI job's.")
	f.text(&c.overrides.Repo, "repo", "The repository, as `OWNER/NAME`. Default: the CI job's.")
	f.integer(&c.overrides.Number, "pr", "The pull request's `NUMBER`. Default: the CI job's.", 1, math.MaxInt32)
}

// postingErrors wraps a command so that an error with no result is posted too. Otherwise the comment of an earlier,
// successful run would stay up.
func (c *commenter) postingErrors(activity string, run action) action {
	return func(s *session, args []string) error {
		c.wanted = c.wanted || c.ifChanged
		if !c.wanted && (c.key != "" || c.overrides != forge.Overrides{}) {
			return errors.New("-comment-key, -forge, -forge-url, -repo and -pr go with -comment")
		}
		err := run(s, args)
		if _, reported := errors.AsType[exitCode](err); err == nil || reported || c.posted || s.ctx.Err() != nil {
			return err
		}
		failure := c.post(s, nil, func(footer views.Footer) *views.Markdown {
			return views.FailureMarkdown(activity, err, footer)
		})
		if failure != nil {
			s.diagnostics.Error(failure)
		}
		return err
	}
}

// footer describes the CI run, as far as the environment variables identify it.
func (c *commenter) footer(s *session) views.Footer {
	footer := views.Footer{Project: s.scope.Project.String(), Env: s.scope.Env}
	if run, err := forge.Detect(s.process.Getenv, c.overrides); err == nil {
		footer.Commit, footer.Run = run.Commit, run.URL
	}
	return footer
}

// post publishes the report, if that was asked for.
func (c *commenter) post(s *session, findings kinds.Findings, report func(views.Footer) *views.Markdown) error {
	if !c.wanted {
		return nil
	}
	c.posted = true
	_ = s.out.Flush() // finish reports it
	markdown := report(c.footer(s))
	if inGitHubActions(s.process) {
		s.annotate(findings)
		if err := s.appendStepSummary(markdown); err != nil {
			s.warn("No step summary", "It could not be written: %s.", err)
		}
	}
	run, err := forge.Detect(s.process.Getenv, c.overrides)
	if err == nil && run.Number == 0 {
		s.warn("No comment was posted",
			"This is not a pull request's job. To name one, use -forge, -forge-url, -repo and -pr.")
		return nil
	}
	var outcome forge.Outcome
	if err == nil {
		marker := c.marker(s)
		run.OnlyUpdate = c.ifChanged && markdown.NothingToReport && !findings.Has(kinds.Error)
		outcome, err = run.Comment(s.ctx, nil, marker, marker+"\n"+markdown.Render(run.BodyLimit-len(marker)-1))
	}
	switch {
	case errors.Is(err, forge.ErrForbidden):
		s.warn("No comment was posted", "%s", words.Sentence(err.Error()))
	case err != nil:
		return fmt.Errorf("cannot post the comment: %w", err)
	case outcome == forge.NotCreated:
		s.diagnostics.Linef("\nThere is nothing to report, so pull request %d gets no comment.", run.Number)
	default:
		s.diagnostics.Linef("\nThe comment on pull request %d: %s.", run.Number, outcome)
	}
	return nil
}

// marker returns the hidden line that a later run uses to find the comment.
func (c *commenter) marker(s *session) string {
	return fmt.Sprintf("<!-- terrantula project=%s env=%s topic=%s key=%s -->",
		s.scope.Project, s.scope.Env, c.topic, url.QueryEscape(c.key))
}
