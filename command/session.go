package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/term"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/words"
	"terrantula/state"
)

// session is one run of one command, with its streams, its settings and the store that it has opened.
type session struct {
	ctx     context.Context
	process Process
	flags   *flags

	out, diagnostics *views.Text
	logger           hclog.Logger
	serverLog        hclog.Logger // set by "serve"
	scope            backend.Scope
	files            config.Files
	store            state.Store // once opened
	s3               lazyS3Client
	wroteJSON        bool
}

const maxProseWidth = 100

// exitCode is the error of a command that has already printed its outcome. It only sets the exit code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func newSession(ctx context.Context, process Process, f *flags) *session {
	text := func(stream io.Writer) *views.Text {
		if inGitHubActions(process) {
			stream = &commandEscaper{Writer: stream}
		}
		if !isTerminal(stream) {
			return views.NewText(stream, false, 0)
		}
		width, _, _ := term.GetSize(int(stream.(*os.File).Fd())) // 0 if it is unknown
		color := !f.noColor && process.Getenv("NO_COLOR") == "" && process.Getenv("TERM") != "dumb"
		return views.NewText(stream, color, min(width-1, maxProseWidth))
	}
	return &session{
		ctx: ctx, process: process, flags: f,
		out: text(process.Stdout), diagnostics: text(process.Stderr), logger: hclog.NewNullLogger(),
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// configure resolves the settings that can come from a flag or from an environment variable.
func (s *session) configure() error {
	var err error
	name := func(flag, value, variable string) string {
		name := cmp.Or(value, s.process.Getenv(variable), kinds.Default)
		if invalid := kinds.CheckScopeName(name); invalid != nil && err == nil {
			err = fmt.Errorf("-%s or %s: %w", flag, variable, invalid)
		}
		return name
	}
	s.scope.Project.Org = name("org", s.flags.org, "TERRANTULA_ORG_ID")
	s.scope.Project.Name = name("project", s.flags.project, "TERRANTULA_PROJECT_ID")
	s.scope.Env = name("env", s.flags.env, "TERRANTULA_ENV_NAME")
	if level := s.process.Getenv("TERRANTULA_LOG"); level != "" {
		if hclog.LevelFromString(level) == hclog.NoLevel {
			return fmt.Errorf("TERRANTULA_LOG is %s; set it to trace, debug, info, warn, error or off",
				words.Quote(level))
		}
		s.logger = hclog.New(&hclog.LoggerOptions{
			Name: "terrantula", Level: hclog.LevelFromString(level), Output: s.process.Stderr,
		})
	}
	return err
}

// show prints a result as JSON or as text, as the flags ask.
func (s *session) show(result any, text func(*views.Text)) error {
	if s.flags.json {
		s.wroteJSON = true
		return views.JSON(s.out, result)
	}
	text(s.out)
	return nil
}

// report prints findings to standard error, after what has been printed so far.
func (s *session) report(findings kinds.Findings) {
	if s.flags.json { // the JSON has them all; errors are repeated so that a CI log shows why it failed
		findings = onlyErrors(findings)
	}
	_ = s.out.Flush() // finish reports it
	s.diagnostics.Findings(findings, s.files.Line)
	_ = s.diagnostics.Flush()
}

// warn prints a warning that is not part of the result.
func (s *session) warn(summary, detail string, args ...any) {
	s.diagnostics.Findings(kinds.Findings{kinds.Warningf("", summary, detail, args...)}, nil)
}

// commands returns the flags that a suggested command needs in order to reach the same catalog and environment.
func (s *session) commands() views.Commands {
	var commands views.Commands
	if s.flags.directory != "" {
		commands.Before = []string{"-chdir=" + s.flags.directory}
	}
	for _, flag := range [][2]string{
		{"-catalog", kinds.PublicLocation(s.flags.catalog)}, {"-org", s.flags.org}, {"-project", s.flags.project},
		{"-env", s.flags.env},
	} {
		if flag[1] != "" {
			commands.After = append(commands.After, flag[:]...)
		}
	}
	return commands
}

// finish reports how the command ended, and returns its exit code.
func (s *session) finish(err error) int {
	if s.store != nil {
		err = cmp.Or(err, s.store.Close())
	}
	code, reported := errors.AsType[exitCode](err)
	if err != nil && !reported {
		code = exitError
		if s.ctx.Err() != nil && errors.Is(err, s.ctx.Err()) {
			err = errors.New("interrupted; what was not finished was not written")
		}
		switch { // the flush below reports a failure to write
		case s.wroteJSON:
		case s.flags.json:
			_ = views.JSON(s.out, map[string]string{"error": words.EndSentence(err.Error())})
		case s.flags.format == "terraform-json":
			_ = views.TerraformError(s.out, words.EndSentence(err.Error()))
		}
		_ = s.out.Flush()
		s.diagnostics.Error(err)
	}
	if err := s.out.Flush(); err != nil {
		code = exitError
		s.diagnostics.Error(fmt.Errorf("cannot write the result: %w", err))
	}
	_ = s.diagnostics.Flush() // there is nowhere left to report a failure
	return int(code)
}

// present shows the result of a backend call, unless that failed.
func present[T any](s *session, result T, err error, text func(*views.Text, T)) error {
	if err != nil {
		return err
	}
	return s.show(result, func(t *views.Text) { text(t, result) })
}

// reportFindings reports findings once the result has been shown, and fails if any is an error.
func (s *session) reportFindings(findings kinds.Findings, showErr error) error {
	s.report(findings)
	return failIf(findings.Has(kinds.Error), showErr)
}

// failIf makes the command exit with 1 if failed is set. It prints nothing, because the result has already said
// what is wrong.
func failIf(failed bool, showErr error) error {
	if failed && showErr == nil {
		return exitCode(exitError)
	}
	return showErr
}

func onlyErrors(findings kinds.Findings) kinds.Findings {
	return lists.Filter(findings, func(f kinds.Finding) bool { return f.Severity == kinds.Error })
}
