//go:build unix

package forgetest

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// unprivileged returns the current user or, for root, the user "nobody", who is made the owner of the paths.
func unprivileged(paths ...string) (account, error) {
	if os.Geteuid() != 0 {
		return account{name: os.Getenv("USER")}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	err = errors.Join(uidErr, gidErr)
	for _, path := range paths {
		err = errors.Join(err, os.Chown(path, uid, gid))
	}
	credential := &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return account{nobody.Username, &syscall.SysProcAttr{Credential: credential}}, err
}
