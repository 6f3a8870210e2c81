//go:build !unix

package forgetest

import "os"

// unprivileged returns the current user, since there is no root here.
func unprivileged(...string) (account, error) {
	return account{name: os.Getenv("USERNAME")}, nil
}
