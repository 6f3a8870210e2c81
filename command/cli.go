// Package command is the command line. A typical command parses its flags, makes one call to a backend, and prints
// the result with one view.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/mitchellh/cli"
	"github.com/posener/complete"

	"terrantula/config/words"
)

// Process is a command's arguments, streams and environment variables. Tests supply their own.
type Process struct {
	Args           []string // without the program's name
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// The exit codes.
const (
	exitOK      = 0
	exitError   = 1
	exitChanges = 2 // only under -detailed-exitcode
)

// definition describes one command. A definition with no setup is a group of commands, such as "drift".
type definition struct {
	name     string
	args     string // as its usage line shows them
	synopsis string
	details  string
	example  string
	hidden   bool
	// setup declares the command's own flags, and returns what to do once they are parsed.
	setup func(*flags) action
}

type action func(s *session, args []string) error

// Main runs this process's own command line, and returns its exit code.
func Main() int {
	log.SetOutput(io.Discard) // net/http would log unexpected bytes from a server there
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		tuneGC()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops the work cleanly; a second one then ends the process.
	context.AfterFunc(ctx, stop)
	return Run(ctx, Process{
		Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
	})
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, process Process) int {
	args, leading, err := takeLeadingFlags(process.Args)
	directory := leading.directory
	if err == nil {
		err = checkCommand(args)
	}
	if err == nil && directory != "" {
		if err = os.Chdir(directory); err != nil {
			err = fmt.Errorf("cannot work in %s, which -chdir names: %w", words.Quote(directory), errors.Unwrap(err))
		}
	}
	if err != nil {
		return newSession(ctx, process, &flags{json: wantsJSON(process.Args)}).finish(err)
	}
	app := &cli.CLI{
		Name: "terrantula", Args: args, Commands: map[string]cli.CommandFactory{},
		Autocomplete:          true,
		AutocompleteInstall:   "install-autocomplete",
		AutocompleteUninstall: "uninstall-autocomplete",
		HelpFunc:              func(map[string]cli.CommandFactory) string { return overview() },
		HelpWriter:            process.Stdout,
		ErrorWriter:           process.Stderr,
	}
	for _, d := range definitions() {
		app.Commands[d.name] = func() (cli.Command, error) { return &runner{d, ctx, process, leading}, nil }
		if d.hidden {
			app.HiddenCommands = append(app.HiddenCommands, d.name)
		}
	}
	code, err := app.Run()
	if err != nil {
		return newSession(ctx, process, &flags{}).finish(err)
	}
	if code > exitChanges { // the library's own codes for a missing command
		return exitError
	}
	return code
}

// leadingFlags are the flags that came before the command.
type leadingFlags struct {
	directory string   // of -chdir
	shared    []string // those that every command has, for the command to parse
}

// takeLeadingFlags removes the flags that come before the command, and turns -version into a command.
func takeLeadingFlags(args []string) (rest []string, leading leadingFlags, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		switch shared := sharedFlags().set.Lookup(name); {
		case name == "version" || name == "v":
			return append([]string{"version"}, args[1:]...), leading, nil
		case slices.Contains([]string{"h", "help", "install-autocomplete", "uninstall-autocomplete"}, name):
			return args, leading, nil
		case shared != nil && (hasValue || isToggle(shared)):
			leading.shared, args = append(leading.shared, args[0]), args[1:]
		case shared != nil && len(args) > 1:
			leading.shared, args = append(leading.shared, args[:2]...), args[2:]
		case shared != nil:
			return args, leading, fmt.Errorf("-%s needs a value", name)
		case name != "chdir":
			return args, leading, fmt.Errorf("only -%s and -chdir go before the command; put -%s after it",
				strings.Join(sharedFlags().order, ", -"), name)
		case hasValue && value != "":
			leading.directory, args = value, args[1:]
		case !hasValue && len(args) > 1:
			leading.directory, args = args[1], args[2:]
		default:
			return args, leading, errors.New("-chdir needs a directory, as in -chdir=fleet")
		}
	}
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "-help")
	}
	return args, leading, nil
}

// checkCommand reports a mistyped or missing command. The cli library would print the whole help instead.
func checkCommand(args []string) error {
	group := ""
	for _, word := range args {
		children := childrenOf(group)
		isFlag := strings.HasPrefix(word, "-")
		isHelp := isFlag && slices.Contains([]string{"h", "help"}, strings.TrimLeft(word, "-"))
		switch {
		case len(children) == 0, isHelp, isFlag && group == "":
			return nil
		case isFlag:
			return fmt.Errorf(`"terrantula %s" needs a command before any flag.%s`,
				strings.TrimSpace(group), words.Choices("", children))
		case !slices.Contains(children, word):
			return fmt.Errorf("%s is not a command.%s",
				words.Quote("terrantula "+group+word), suggestCommand(word, children))
		}
		group += word + " "
	}
	return nil
}

// suggestCommand suggests a command for a mistyped word. It handles a singular such as "entity" itself, because
// that is too different from "entities" to be recognized as a typo.
func suggestCommand(word string, commands []string) string {
	if plural := strings.TrimSuffix(word, "y") + "ies"; slices.Contains(commands, plural) {
		return " Did you mean " + words.Quote(plural) + "?"
	}
	return words.Choices(word, commands)
}

// childrenOf returns, sorted, the words that may follow a group such as "drift ". The top level is "".
func childrenOf(group string) (children []string) {
	for _, d := range definitions() {
		if word, isChild := d.wordIn(group); isChild {
			children = append(children, word)
		}
	}
	slices.Sort(children)
	return children
}

func (d definition) wordIn(group string) (word string, isChild bool) {
	word, inside := strings.CutPrefix(d.name, group)
	return word, inside && !strings.Contains(word, " ")
}

// runner adapts a definition to the cli library.
type runner struct {
	definition
	ctx     context.Context
	process Process
	leading leadingFlags
}

func (r *runner) Synopsis() string { return r.synopsis }

func (r *runner) Help() string { return r.help() }

// HelpTemplate leaves out the library's own list of subcommands.
func (*runner) HelpTemplate() string { return "{{.Help}}" }

func (r *runner) Run(args []string) int {
	if r.setup == nil {
		return cli.RunResultHelp
	}
	f, run := r.flags()
	f.directory = r.leading.directory
	args, err := f.parse(slices.Concat(r.leading.shared, args), r.definition)
	s := newSession(r.ctx, r.process, f)
	if err == nil {
		err = s.configure()
	}
	if err == nil {
		err = run(s, args)
	}
	return s.finish(err)
}

func (r *runner) AutocompleteArgs() complete.Predictor {
	if strings.Contains(r.args, "PATH") || strings.Contains(r.args, "FILE") || strings.Contains(r.args, "DIR") ||
		r.args == "DEST" {
		return complete.PredictFiles("*")
	}
	return complete.PredictNothing
}

func (r *runner) AutocompleteFlags() complete.Flags {
	if r.setup == nil {
		return nil
	}
	f, _ := r.flags()
	return f.completions()
}
