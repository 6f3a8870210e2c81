package backend

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/planner"
	"terrantula/state"
)

// MaxSecretBytes is the limit for a secret's value.
const MaxSecretBytes = 64 << 10

// Secret is a declared secret, and whether it has a value in the environment. The value is never given out.
type Secret struct {
	Kind kinds.Kind `json:"kind"`
	kinds.Meta
	HasValue  bool       `json:"hasValue"`
	UpdatedAt *time.Time `json:"updatedAt"`
}

// Secrets lists the secrets by name.
func (l *Local) Secrets(ctx context.Context) ([]Secret, error) { return read(ctx, l, l.secrets) }

func (l *Local) secrets(reader state.Reader) ([]Secret, error) {
	view, err := planner.NewCatalogView(reader, l.Scope.Env)
	if err != nil {
		return nil, err
	}
	values, err := reader.SecretValues()
	var secrets []Secret
	for _, definition := range view.Definitions(kinds.KindSecret) {
		secret := Secret{Kind: kinds.KindSecret, Meta: *definition.Common()}
		i := slices.IndexFunc(values, func(v *state.SecretValue) bool {
			return v.Env == l.Scope.Env && v.Name == secret.Name
		})
		if i >= 0 {
			secret.HasValue, secret.UpdatedAt = true, &values[i].UpdatedAt
		}
		secrets = append(secrets, secret)
	}
	return secrets, err
}

// SetSecret stores a declared secret's value for the environment, encrypted. It makes no revision.
func (l *Local) SetSecret(ctx context.Context, name, val string) (Secret, error) {
	if val == "" || len(val) > MaxSecretBytes || !utf8.ValidString(val) {
		return Secret{}, kinds.Refuse(kinds.Malformed, "a secret's value must be UTF-8 text of 1 byte to 64 KiB")
	}
	name = value.Normalize(name)
	return write(ctx, l, func(tx state.Tx) (Secret, error) {
		secrets, err := l.secrets(tx)
		i := slices.IndexFunc(secrets, func(secret Secret) bool { return secret.Name == name })
		if err != nil || i < 0 { // the name is not quoted, in case the user passed the value by mistake
			return Secret{}, cmp.Or(err,
				kinds.Refuse(kinds.NotFound,
					`the project declares no secret of that name; "terrantula secrets list" shows those that it does`))
		}
		stored := &state.SecretValue{Env: l.Scope.Env, Name: name, UpdatedAt: l.now()}
		if stored.Sealed, err = l.Key.Seal(l.Scope.Project, l.Scope.Env, name, val); err != nil {
			return Secret{}, err
		}
		var batch state.Batch
		batch.SecretValues.Put = []*state.SecretValue{stored}
		return Secret{kinds.KindSecret, secrets[i].Meta, true, &stored.UpdatedAt}, tx.Write(&batch)
	})
}
