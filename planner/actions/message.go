package actions

import (
	"errors"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/state"
	"terrantula/state/network"
)

// Webhook posts messages that belong to no run, such as notifications.
type Webhook struct {
	triggers Triggers
	template value.Value
	private  map[string]string
}

// Webhook decrypts the secrets that a webhook trigger without a payload uses.
func (r *Runner) Webhook(reader state.Reader, trigger value.Value) (*Webhook, error) {
	secrets, err := r.Key.decryptSecrets(reader, r.Project, r.Env, trigger)
	if err != nil {
		return nil, err
	}
	// The payload is inserted as a value, so a placeholder in a message stays text.
	w := &Webhook{r.Triggers, trigger.With("payload", value.Text("{{ message }}")), map[string]string{}}
	for name, secret := range secrets {
		w.private["secrets."+name] = secret
	}
	return w, nil
}

// Message returns the Trigger that posts a body, with id as its Idempotency-Key. Its errors quote no part of the URL.
func (w *Webhook) Message(id string, body value.Value) (Trigger, error) {
	triggerType, _ := kinds.TriggerTypeOf(w.template)
	fields := &Fields{
		Type: triggerType, Run: &state.Run{ID: id, Trigger: w.template},
		scope: scope{values: value.Object().With("message", body), private: w.private},
	}
	trigger, err := w.triggers.New(fields)
	if fields.err != nil {
		return nil, fields.err
	}
	if _, isRefused := errors.AsType[*network.NotAllowedError](err); isRefused {
		return nil, errors.New("the server may not reach its host; ask whoever runs it to add that with -allow-host")
	}
	return trigger, err
}
