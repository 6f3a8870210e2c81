package command

import (
	"errors"
	"time"

	"terrantula/command/backend"
	"terrantula/command/views"
	"terrantula/config/words"
)

var tokensCreateCommand = definition{
	name:     "tokens create",
	synopsis: "Make a token for the project's server",
	details: "The token is printed once; only its hash is stored. " +
		"It creates the catalog and project if they do not exist.",
	example: "terrantula tokens create -name pull-requests -role admin -plan-only -expires 90d",
	setup: func(f *flags) action {
		var spec backend.TokenSpec
		f.text(&spec.Name, "name", "The `NAME` that history shows as the actor of its changes. Required.")
		f.choice(&spec.Role, "role", "Its `ROLE`. Required.", backend.Roles...)
		f.value("only-env", "Restrict it to the environment `NAME`. "+
			"It then cannot change the schema or see other environments.", func(env string) error {
			spec.OnlyEnv = &env
			return nil
		})
		f.toggle(&spec.PlanOnly, "plan-only", "Let it read and plan, and nothing else.")
		f.value("expires", "The `DURATION` for which it is valid, such as 90d. Default: until it is revoked.",
			func(text string) error {
				lifetime, err := parseDuration(text)
				spec.ExpiresAt = new(time.Now().Add(lifetime))
				return err
			})
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Tokens, _ []string) error {
			if spec.Name == "" || spec.Role == "" {
				return errors.New("a token needs -name and -role, as in -name ci -role admin")
			}
			token, err := catalog.CreateToken(s.ctx, spec)
			return present(s, token, err, func(t *views.Text, token backend.Token) {
				t.Linef("%s", token.Token)
				_ = t.Flush() // finish reports it
				s.diagnostics.Linef("\nThat is token %s. It cannot be shown again; "+
					"clients take it from TERRANTULA_TOKEN.", token.ID)
			})
		})
	},
}

var tokensListCommand = definition{
	name:     "tokens list",
	synopsis: "List the project's tokens",
	example:  "terrantula tokens list",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Tokens, _ []string) error {
			tokens, err := catalog.Tokens(s.ctx)
			return present(s, tokens, err, (*views.Text).Tokens)
		})
	},
}

var tokensRevokeCommand = definition{
	name:     "tokens revoke",
	args:     "ID",
	synopsis: "Revoke a token",
	details:  "It stops working at once, on every server. ID may be any unique prefix of the id.",
	example:  "terrantula tokens revoke 3f9c2a1e",
	setup: func(f *flags) action {
		f.jsonFlag()
		return withBackend(func(s *session, catalog backend.Tokens, args []string) error {
			token, err := catalog.RevokeToken(s.ctx, args[0])
			return present(s, token, err, func(t *views.Text, token backend.Token) {
				t.Linef("Revoked token %s.", words.Quote(token.Name))
			})
		})
	},
}
