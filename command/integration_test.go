//go:build integration

package command_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestIntegrationScripts runs the scenarios that need OpenTofu on PATH.
func TestIntegrationScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, "../fixtures/scripts/opentofu"))
}
