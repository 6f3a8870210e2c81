package command

import (
	"slices"

	"terrantula/config"
	"terrantula/config/kinds"
	"terrantula/planner"
)

// blueprintFlags say which blueprint a command reads, and with which variables.
type blueprintFlags struct {
	files []string
	vars  []config.VarArg
}

func (b *blueprintFlags) declare(f *flags) {
	f.list(&b.files, "file", "A blueprint file or directory at `PATH`. Default: the working directory.")
	b.declareVariables(f)
}

func (b *blueprintFlags) declareVariables(f *flags) {
	f.pairs("var", "Set a variable, as `NAME=VALUE`.", func(name, value string) {
		b.vars = append(b.vars, config.VarArg{Name: name, Value: value})
	})
	f.value("var-file", "Set variables from a .tfvars `FILE`. Repeatable.", func(file string) error {
		b.vars = append(b.vars, config.VarArg{File: file})
		return nil
	})
}

// load reads the blueprint. Mistakes in it are reported in the request's findings, not as an error.
func (b *blueprintFlags) load(s *session, paths []string) (*kinds.Request, error) {
	defer s.progress("Reading the blueprint")()
	options := b.options(s, paths)
	options.OnCount = func(items int) { blueprintItems.Store(int64(items)) }
	request := config.Load(s.ctx, options)
	s.logger.Debug("read blueprint", "items", len(request.Items))
	return request, s.ctx.Err()
}

func (b *blueprintFlags) options(s *session, paths []string) config.Options {
	return config.Options{
		Paths: slices.Concat(b.files, paths), Env: s.scope.Env, Vars: b.vars, Getenv: s.process.Getenv,
	}
}

// loadErrors returns the errors that were found in a request before any planning.
func loadErrors(request *kinds.Request) kinds.Findings {
	return onlyErrors(planner.Rejected(request, true).Findings)
}
