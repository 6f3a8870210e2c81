package dashboard

import "github.com/go-json-experiment/json"

// statusRoute is the URL that an open page polls to learn that it is out of date. Pages that are already open in a
// browser use this name, so it must not change.
const statusRoute = "pulse"

func showStatus(v *visit) error {
	v.out.Header().Set("Content-Type", "application/json")
	status := map[string]any{"revision": v.frame.Revision, "open": v.frame.OpenEvents, "drift": v.frame.DriftVersion}
	_ = json.MarshalWrite(v.out, status) // fails only if the browser has disconnected
	return nil
}
