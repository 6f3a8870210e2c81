// Package source finds and opens Terraform states by their location.
package source

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"terrantula/config/kinds"
)

// Stdin is the location of standard input.
const Stdin = "-"

// Finder turns locations into states.
type Finder struct {
	Stdin       io.Reader
	LockTimeout time.Duration // how long to wait for Terraform to finish with a local state
}

// State is one Terraform state that can be read.
type State struct {
	// Location is as written, or the match of a pattern, less any credentials or query.
	Location string
	// Read passes the state's bytes to consume, and returns nil only if they were the
	// whole of one version. It may start over and call consume again. Its errors hold
	// no credentials, and do not repeat the location.
	Read func(ctx context.Context, consume func(io.Reader) error) error
}

// Find returns the states at a location, in order. A pattern that matches nothing is an error.
func (f *Finder) Find(_ context.Context, location string) ([]State, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case location == Stdin:
		return []State{{Stdin, func(_ context.Context, consume func(io.Reader) error) error { return consume(f.Stdin) }}}, nil
	case !isURL:
		return f.findFiles(location)
	}
	return nil, fmt.Errorf(`%s is not a kind of location that can be read; pipe the state in with "tofu state pull | terrantula drift scan -state -"`,
		kinds.Quote(scheme+"://"))
}
