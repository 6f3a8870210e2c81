// Package trigger fires, polls and cancels the triggers of Actions. Each type of trigger has one file
// here, a row in constructors, and a row in kinds.TriggerTypes that describes its fields.
package trigger

import (
	"fmt"
	"net/http"
	"net/url"

	"terrantula/config/words"
	"terrantula/planner/actions"
)

// constructors has the function that creates each type of trigger. It does what actions.Triggers says of
// New, passes its address to Network.allow, and sends every request through Network.Transport.
var constructors = map[string]func(Network, *actions.Fields) (actions.Trigger, error){
	"webhook":      newWebhook,
	"pull-request": newPullRequest,
}

// Network creates triggers that send their requests through one transport.
type Network struct {
	Transport http.RoundTripper
	// Allowed, if set, checks a trigger's address before its run is stored. Transport must enforce it too.
	Allowed func(*url.URL) error
}

// New implements actions.Triggers.
func (n Network) New(fields *actions.Fields) (actions.Trigger, error) {
	construct, ok := constructors[fields.Type.Name]
	if !ok {
		return nil, fmt.Errorf("its type %s is not implemented", words.Quote(fields.Type.Name))
	}
	return construct(n, fields)
}

func (n Network) allow(address *url.URL) error {
	if n.Allowed == nil {
		return nil
	}
	return n.Allowed(address)
}
