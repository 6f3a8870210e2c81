package actions

import (
	"cmp"
	"context"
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
	"terrantula/config/words"
	"terrantula/state"
)

// Callback ends a run with the status that its webhook's receiver reports. Repeating a report is not an error.
func (r *Runner) Callback(ctx context.Context, id string, status state.RunStatus, reason string) (*state.Run, error) {
	const maxReason = 2000
	if status != state.Succeeded && status != state.Failed {
		return nil, kinds.Refuse(kinds.Malformed, `the status must be "succeeded" or "failed"`)
	}
	reason = cmp.Or(reason, "the receiver reported a failure")
	if status == state.Succeeded {
		reason = ""
	}
	return r.update(ctx, id, func(tx state.Tx, run *state.Run) error {
		switch {
		case run.Status == status:
			return nil
		case run.IsFinished():
			return kinds.Refuse(kinds.Conflict, "the run has already ended as %s", run.Status)
		case status == state.Succeeded && isUnobserved(run):
			r.startWaiting(run)
			return save(tx, run)
		}
		// A receiver may quote the secrets that it was sent. Redact before clipping, which could leave half of
		// one.
		return r.finish(tx, []ending{{run, status, words.Clip(redact(reason, r.secretsSent(tx, run)), maxReason)}})
	})
}

// secretsSent returns the secrets that a run's trigger was given, as far as they can still be read.
func (r *Runner) secretsSent(reader state.Reader, run *state.Run) []string {
	secrets, _ := r.Key.decryptSecrets(reader, r.Project, run.Env, run.Trigger)
	token, _ := r.Key.callbackToken(r.Project, run.Env, run.ID, run.Deadline.Unix())
	sent := []string{token}
	private := map[string]string{"run.callbackToken": token}
	for name, secret := range secrets {
		sent = append(sent, secret)
		private["secrets."+name] = secret
	}
	auth, err := scope{values: run.Scope, private: private}.render(run.Trigger.Get("auth"))
	if err == nil && auth.Get("type").Scalar() == "basic" {
		sent = append(sent, auth.Get("username").Scalar()+":"+auth.Get("password").Scalar())
	}
	return sent
}

// redact removes secrets from a text, in every encoding that a request may have given them.
func redact(text string, secrets []string) string {
	var encodings []string
	for _, secret := range secrets {
		inJSON, _ := InJSONString(Insertion{text: secret})
		inGoJSON, _ := json.Marshal(secret) // which also escapes &, < and >
		inQuery := url.QueryEscape(secret)
		encodings = append(encodings, secret, inJSON, string(inGoJSON[1:len(inGoJSON)-1]),
			inQuery, strings.ReplaceAll(inQuery, "+", "%20"), base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	slices.SortFunc(encodings, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, encoding := range encodings {
		if encoding != "" {
			pairs = append(pairs, encoding, "(secret)")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// callbackToken signs a run's id and the token's expiry time. The token is not stored.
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
	expires, _ := strconv.ParseInt(digits, 10, 64) // a malformed token gives 0, which has expired
	want, err := k.callbackToken(project, env, runID, expires)
	return err == nil && hmac.Equal([]byte(token), []byte(want)) && now.Unix() <= expires
}
