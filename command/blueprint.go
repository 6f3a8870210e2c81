package command

import (
	"slices"

	"terrantula/config"
	"terrantula/config/kinds"
)

// blueprintFlags say which blueprint a command reads.
type blueprintFlags struct {
	files []string
}

func (b *blueprintFlags) declare(f *flags) {
	f.list(&b.files, "file", "A blueprint file or directory at `PATH`. Default: the working directory.")
}

func (b *blueprintFlags) options(s *session, paths []string) config.Options {
	return config.Options{Paths: slices.Concat(b.files, paths), Env: s.scope.Env}
}

// load reads the blueprint. What is wrong with it is in the request's findings.
func (b *blueprintFlags) load(s *session, paths []string) (*kinds.Request, error) {
	request := config.Load(s.ctx, b.options(s, paths))
	s.logger.Debug("read blueprint", "items", len(request.Items))
	return request, s.ctx.Err()
}
