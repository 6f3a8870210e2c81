package actions

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// Key is the encryption key as it was given: 32 bytes in base64. It is checked when it is first needed.
type Key func() string

func (k Key) bytes() ([]byte, error) {
	const remedy = `set TERRANTULA_ENCRYPTION_KEY, where the catalog is opened, ` +
		`to 32 bytes in base64, as from "openssl rand -base64 32"`
	if k == nil || strings.TrimSpace(k()) == "" {
		return nil, kinds.Refuse(kinds.Invalid, "there is no encryption key; %s", remedy)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(k()))
	if err != nil || len(key) != 32 {
		return nil, kinds.Refuse(kinds.Invalid, "the encryption key is not 32 bytes in base64; %s", remedy)
	}
	return key, nil
}

// Derive returns 32 bytes for one purpose, which reveal nothing about the key or about other purposes.
func (k Key) Derive(purpose string) ([]byte, error) {
	key, err := k.bytes()
	if err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, key, nil, purpose, sha256.Size)
}

func (k Key) cipher() (cipher.AEAD, error) {
	key, err := k.bytes()
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// binding is mixed into a sealed value or a signature, so that it is invalid under any other project,
// environment or name.
func binding(project state.ProjectKey, env, name string) []byte {
	return []byte(project.String() + "/" + env + "/" + name)
}

// Seal encrypts a secret's value with AES-256-GCM.
func (k Key) Seal(project state.ProjectKey, env, name, plaintext string) ([]byte, error) {
	aead, err := k.cipher()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, []byte(plaintext), binding(project, env, name)), nil
}

// decryptSecrets returns the secrets that a trigger uses, by name.
func (k Key) decryptSecrets(
	reader state.Reader, project state.ProjectKey, env string, trigger value.Value,
) (map[string]string, error) {
	stored, err := reader.SecretValues()
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{}
	for path := range kinds.Placeholders(trigger) {
		name, isSecret := strings.CutPrefix(path, "secrets.")
		if !isSecret {
			continue
		}
		i := slices.IndexFunc(stored, func(s *state.SecretValue) bool { return s.Env == env && s.Name == name })
		if i < 0 {
			return nil, kinds.Refuse(kinds.Invalid, `secret %s has no value in environment %s; `+
				`give it one with "terrantula secrets set-value"`, words.Quote(name), words.Quote(env))
		}
		aead, err := k.cipher()
		if err != nil {
			return nil, err
		}
		plaintext, err := aead.Open(nil, nil, stored[i].Sealed, binding(project, env, name))
		if err != nil {
			return nil, kinds.Refuse(kinds.Invalid, "secret %s cannot be decrypted: "+
				"TERRANTULA_ENCRYPTION_KEY is not the key that it was set with; use that key, or set the value again",
				words.Quote(name))
		}
		secrets[name] = string(plaintext)
	}
	return secrets, nil
}
