package backend

import (
	"context"
	"slices"

	"terrantula/config/kinds"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// wholeProject returns a copy of the backend for operations on the project as a whole. It uses the default
// environment, which every project has, so the caller's own environment need not exist.
func (l *Local) wholeProject() *Local {
	project := *l
	project.Scope.Env = kinds.Default
	return &project
}

// Environments lists the project's environments by name.
func (l *Local) Environments(ctx context.Context) ([]*state.Environment, error) {
	return read(ctx, l.wholeProject(), l.environments)
}

func (l *Local) environments(reader state.Reader) ([]*state.Environment, error) {
	envs, err := reader.Environments()
	return slices.DeleteFunc(envs, func(env *state.Environment) bool { return l.hides(env.Name) }), err
}

// hides reports whether the caller is not allowed to see an environment. Schema items have the environment "",
// which is never hidden.
func (l *Local) hides(env string) bool { return l.OnlyEnv != "" && env != "" && env != l.OnlyEnv }

func (l *Local) checkVisible(env string) error {
	if l.hides(env) {
		return kinds.Refuse(kinds.Forbidden, "the token is only for environment %s", words.Quote(l.OnlyEnv))
	}
	return nil
}

// CreateEnvironment adds an empty environment to the project.
func (l *Local) CreateEnvironment(ctx context.Context, name string) (*state.Environment, error) {
	if err := kinds.CheckScopeName(name); err != nil {
		return nil, kinds.Refuse(kinds.Malformed, "%s", err)
	}
	return write(ctx, l.wholeProject(), func(tx state.Tx) (*state.Environment, error) {
		names, err := environmentNames(tx)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, name) {
			return nil, kinds.Refuse(kinds.Conflict, "environment %s already exists", words.Quote(name))
		}
		var batch state.Batch
		if err := planner.EnsureScope(tx, &batch, l.Scope.Project, name, l.stamp("")); err != nil {
			return nil, err
		}
		return batch.Environments[0], tx.Write(&batch)
	})
}
