package dashboard

import "github.com/go-json-experiment/json"

// pulse is what an open page asks for now and then, to learn that it is out of date.
const pulse = "pulse"

func showPulse(v *visit) error {
	v.out.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(v.out, map[string]uint64{"revision": v.frame.Revision, "open": uint64(v.frame.OpenEvents)}) // the browser has gone
	return nil
}
