package backend

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/planner"
	"terrantula/state"
)

// Roles are the roles that a token may have, from the least to the most privileged.
var Roles = []string{"viewer", "member", "admin", "owner"}

// TokenSpec is what a token may do.
type TokenSpec struct {
	Name      string     `json:"name"`
	Role      string     `json:"role"`
	OnlyEnv   *string    `json:"onlyEnv"`
	PlanOnly  bool       `json:"planOnly"`
	ExpiresAt *time.Time `json:"expiresAt"`
}

// Token is an API token, in the form that clients see.
type Token struct {
	ID    string `json:"id"`
	Token string `json:"token,omitzero"` // only when it is created
	TokenSpec
	CreatedAt time.Time `json:"createdAt"`
}

func presentToken(stored *state.Token) Token {
	token := Token{
		ID:        stored.ID,
		CreatedAt: stored.CreatedAt,
		TokenSpec: TokenSpec{Name: stored.Name, Role: stored.Role, PlanOnly: stored.PlanOnly},
	}
	if stored.OnlyEnv != "" {
		token.OnlyEnv = &stored.OnlyEnv
	}
	if !stored.ExpiresAt.IsZero() {
		token.ExpiresAt = &stored.ExpiresAt
	}
	return token
}

// A token has the form terr_ORG_PROJECT_SECRET, so that a server knows which project to look it up in. The secret
// has 128 random bits and cannot be guessed, so a fast, unsalted hash is enough.
const tokenPrefix = "terr"

func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns a token's record and project. The record is nil if the token is unknown or has expired.
func Authenticate(
	ctx context.Context, store state.Store, text string, now time.Time,
) (token *state.Token, project state.ProjectKey, err error) {
	parts := strings.Split(text, "_")
	if len(parts) != 4 || parts[0] != tokenPrefix || !kinds.IsScopeName(parts[1]) || !kinds.IsScopeName(parts[2]) {
		return nil, project, nil
	}
	project = state.ProjectKey{Org: parts[1], Name: parts[2]}
	err = store.View(ctx, project, func(reader state.Reader) (err error) {
		token, err = reader.TokenByHash(hashOf(text))
		return err
	})
	if token != nil && !token.ExpiresAt.IsZero() && !now.Before(token.ExpiresAt) {
		token = nil
	}
	return token, project, err
}

// ForToken returns a copy of the backend that acts for a token in a scope.
func (l *Local) ForToken(token *state.Token, scope Scope) *Local {
	catalog := *l
	catalog.Scope, catalog.Actor, catalog.OnlyEnv = scope, token.Name, token.OnlyEnv
	return &catalog
}

// Tokens lists the project's tokens, oldest first.
func (l *Local) Tokens(ctx context.Context) ([]Token, error) {
	return read(ctx, l.wholeProject(), func(reader state.Reader) ([]Token, error) {
		stored, err := reader.Tokens()
		slices.SortStableFunc(stored, func(a, b *state.Token) int { return a.CreatedAt.Compare(b.CreatedAt) })
		tokens := make([]Token, len(stored))
		for i, token := range stored {
			tokens[i] = presentToken(token)
		}
		return tokens, err
	})
}

// CreateToken makes a token, and the catalog and project if need be. Its text is returned only here.
func (l *Local) CreateToken(ctx context.Context, spec TokenSpec) (Token, error) {
	stamp := l.stamp("")
	text := strings.Join([]string{tokenPrefix, l.Scope.Project.Org, l.Scope.Project.Name, rand.Text()}, "_")
	stored := &state.Token{
		ID:        stamp.NewID(),
		Name:      value.Normalize(spec.Name),
		Hash:      hashOf(text),
		Role:      spec.Role,
		PlanOnly:  spec.PlanOnly,
		CreatedAt: stamp.Now,
	}
	if spec.OnlyEnv != nil {
		stored.OnlyEnv = *spec.OnlyEnv
	}
	if spec.ExpiresAt != nil {
		stored.ExpiresAt = spec.ExpiresAt.UTC().Truncate(time.Microsecond)
	}
	switch invalid := kinds.CheckName(stored.Name); {
	case invalid != nil:
		return Token{}, kinds.Refuse(kinds.Malformed,
			"a token needs a name, which history shows as the actor: %s", invalid)
	case !slices.Contains(Roles, spec.Role):
		return Token{}, kinds.Refuse(kinds.Malformed,
			"%s is not a role.%s", value.Brief(value.Text(spec.Role)), words.Choices(spec.Role, Roles))
	case spec.OnlyEnv != nil && !kinds.IsScopeName(stored.OnlyEnv):
		return Token{}, kinds.Refuse(kinds.Malformed,
			"the token's environment: %s", kinds.CheckScopeName(stored.OnlyEnv))
	case spec.ExpiresAt != nil && !spec.ExpiresAt.After(stamp.Now):
		return Token{}, kinds.Refuse(kinds.Malformed, "the token would have expired already")
	}
	err := l.Store.Update(ctx, l.Scope.Project, func(tx state.Tx) error {
		batch := state.Batch{Tokens: state.Writes[state.Token]{Put: []*state.Token{stored}}}
		if err := planner.EnsureScope(tx, &batch, l.Scope.Project, kinds.Default, stamp); err != nil {
			return err
		}
		return tx.Write(&batch)
	})
	token := presentToken(stored)
	token.Token = text
	return token, err
}

// RevokeToken deletes the token whose id starts with prefix.
func (l *Local) RevokeToken(ctx context.Context, prefix string) (Token, error) {
	return write(ctx, l.wholeProject(), func(tx state.Tx) (Token, error) {
		tokens, err := tx.Tokens()
		tokens = slices.DeleteFunc(tokens, func(token *state.Token) bool {
			return prefix == "" || !strings.HasPrefix(token.ID, prefix)
		})
		switch {
		case err != nil:
			return Token{}, err
		case len(tokens) == 0: // the id is not quoted, in case the user passed the token itself
			return Token{}, kinds.Refuse(kinds.NotFound, `no token has that id; "terrantula tokens list" shows the ids`)
		case len(tokens) > 1:
			return Token{}, kinds.Refuse(kinds.Conflict,
				"more than one token's id starts with %s; give more of it", prefix)
		}
		return presentToken(tokens[0]), tx.Write(&state.Batch{Tokens: state.Writes[state.Token]{Delete: tokens}})
	})
}
