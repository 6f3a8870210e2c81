package command

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/words"
)

var secretsListCommand = definition{
	name:     "secrets list",
	synopsis: "List the secrets, and whether each has a value here",
	example:  "terrantula secrets list -env prod",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Secrets, _ []string) error {
			secrets, err := catalog.Secrets(s.ctx)
			return present(s, secrets, err, (*views.Text).Secrets)
		})
	},
}

var secretsSetValueCommand = definition{
	name:     "secrets set-value",
	args:     "NAME",
	synopsis: "Set a secret's value in this environment",
	details: "The value comes from standard input, without a final line break, or from a hidden prompt. " +
		"It is encrypted with TERRANTULA_ENCRYPTION_KEY, and can never be read back.",
	example: "terrantula secrets set-value forge-token < token.txt",
	setup: func(f *flags) action {
		var value string
		f.text(&value, "value", "The `VALUE` itself. Other users of this machine can see a command's arguments.")
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Secrets, args []string) (err error) {
			if !f.isSet("value") {
				if value, err = s.readSecret(); err != nil {
					return err
				}
			}
			secret, err := catalog.SetSecret(s.ctx, args[0], value)
			return present(s, secret, err, func(t *views.Text, secret backend.Secret) {
				t.Linef("Set secret %s in environment %s.", words.Quote(secret.Name), s.scope.Env)
			})
		})
	},
}

func (s *session) readSecret() (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(s.process.Stdin, backend.MaxSecretBytes+3)) }
	if isTerminal(s.process.Stdin) {
		terminal := int(s.process.Stdin.(*os.File).Fd())
		if before, err := term.GetState(terminal); err == nil {
			defer func() { _ = term.Restore(terminal, before) }() // Ctrl-C would leave the echo off
		}
		s.diagnostics.Printf("Value (not shown): ")
		_ = s.diagnostics.Flush() // finish reports it
		defer s.diagnostics.Linef("")
		read = func() ([]byte, error) { return term.ReadPassword(terminal) }
	}
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = read()
		done <- err
	}()
	select {
	case <-s.ctx.Done():
		return "", s.ctx.Err()
	case err := <-done:
		value := strings.TrimPrefix(string(content), "\ufeff")
		if line, ended := strings.CutSuffix(value, "\n"); ended {
			value = strings.TrimSuffix(line, "\r")
		}
		return value, err
	}
}
