package actions

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// Key is the encryption key as it was given: 32 bytes in base64. It is checked when it is first needed.
type Key func() string

func (k Key) bytes() ([]byte, error) {
	const remedy = `set TERRANTULA_ENCRYPTION_KEY, where the catalog is opened, to 32 bytes in base64, as from "openssl rand -base64 32"`
	if k == nil || strings.TrimSpace(k()) == "" {
		return nil, kinds.Refuse(kinds.Invalid, "there is no encryption key; %s", remedy)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(k()))
	if err != nil || len(key) != 32 {
		return nil, kinds.Refuse(kinds.Invalid, "the encryption key is not 32 bytes in base64; %s", remedy)
	}
	return key, nil
}

// Derive returns 32 bytes for one purpose, which tell nothing of the key or of those for another.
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

// binding ties a sealed value or a signature to its place, so that it is useless in any other.
func binding(project state.ProjectKey, env, name string) []byte {
	return []byte(project.String() + "/" + env + "/" + name)
}

// Seal encrypts a secret's value with AES-256-GCM.
func (k Key) Seal(project state.ProjectKey, env, name, val string) ([]byte, error) {
	aead, err := k.cipher()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, []byte(val), binding(project, env, name)), nil
}

// reveal returns the secrets that a trigger uses, by name.
func (k Key) reveal(reader state.Reader, project state.ProjectKey, env string, trigger value.Value) (map[string]string, error) {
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
		i := slices.IndexFunc(stored, func(val *state.SecretValue) bool { return val.Env == env && val.Name == name })
		if i < 0 {
			return nil, kinds.Refuse(kinds.Invalid, `secret %s has no value in environment %s; give it one with "terrantula secrets set-value"`, words.Quote(name), words.Quote(env))
		}
		aead, err := k.cipher()
		if err != nil {
			return nil, err
		}
		val, err := aead.Open(nil, nil, stored[i].Sealed, binding(project, env, name))
		if err != nil {
			return nil, kinds.Refuse(kinds.Invalid, "secret %s cannot be decrypted: TERRANTULA_ENCRYPTION_KEY is not the key that it was set with; use that key, or set the value again", words.Quote(name))
		}
		secrets[name] = string(val)
	}
	return secrets, nil
}

// redact takes secrets out of a text, in each spelling that a request gives them.
func redact(text string, secrets []string) string {
	var spellings []string
	for _, secret := range secrets {
		inJSON, _ := InJSONString(Insertion{text: secret})
		inGoJSON, _ := json.Marshal(secret) // which also escapes &, < and >
		inQuery := url.QueryEscape(secret)
		spellings = append(spellings, secret, inJSON, string(inGoJSON[1:len(inGoJSON)-1]),
			inQuery, strings.ReplaceAll(inQuery, "+", "%20"), base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, spelling := range spellings {
		if spelling != "" {
			pairs = append(pairs, spelling, "(secret)")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// callbackToken signs a run's id and when the token expires. Nothing of it is stored.
func (k Key) callbackToken(project state.ProjectKey, env, runID string, expires int64) (string, error) {
	key, err := k.Derive("terrantula callback")
	if err != nil {
		return "", err
	}
	prefix := "run_" + strconv.FormatInt(expires, 10) + "_"
	mac := hmac.New(sha256.New, key)
	mac.Write(append([]byte(prefix), binding(project, env, runID)...))
	return prefix + hex.EncodeToString(mac.Sum(nil)), nil
}

// AcceptsCallback reports whether token is the run's own, and has not expired.
func (k Key) AcceptsCallback(token string, project state.ProjectKey, env, runID string, now time.Time) bool {
	digits, _, _ := strings.Cut(strings.TrimPrefix(token, "run_"), "_")
	expires, _ := strconv.ParseInt(digits, 10, 64) // 0 has expired
	want, err := k.callbackToken(project, env, runID, expires)
	return err == nil && hmac.Equal([]byte(token), []byte(want)) && now.Unix() <= expires
}
