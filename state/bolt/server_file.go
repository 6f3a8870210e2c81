package bolt

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// A server that holds a catalog writes its address to a file beside it, so that other processes can name the server in
// their errors. The server keeps that file locked too. If the file is not locked, it was left by a server that was
// killed.

const maxServerFileBytes = 512

func serverFilePath(catalog string) string {
	if target, err := filepath.EvalSymlinks(catalog); err == nil {
		catalog = target
	}
	return filepath.Join(filepath.Dir(catalog), "."+filepath.Base(catalog)+".server")
}

// writeServerFile creates and locks the server file. The caller must hold the catalog's lock.
func writeServerFile(catalog, holder string) (*os.File, error) {
	path := serverFilePath(catalog)
	_ = os.Remove(path) // if this fails, so does the exclusive create below
	serverFile, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	// Readers do not try to lock the file while it is empty, so the lock is free.
	_, lockErr := tryLock(serverFile, writing)
	_, writeErr := serverFile.WriteString(holder + "\n")
	if err := errors.Join(lockErr, writeErr); err != nil {
		removeServerFile(serverFile)
		return nil, err
	}
	return serverFile, nil
}

func removeServerFile(serverFile *os.File) {
	if serverFile != nil {
		release(serverFile)
		_ = os.Remove(serverFile.Name())
	}
}

// readServerFile returns the address of the live server that holds the catalog, or "".
func readServerFile(catalog string) string {
	path := serverFilePath(catalog)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	serverFile, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer release(serverFile)
	text, _ := io.ReadAll(io.LimitReader(serverFile, maxServerFileBytes))
	holder, whole := strings.CutSuffix(string(text), "\n")
	if !whole || strings.ContainsFunc(holder, unicode.IsControl) {
		return ""
	}
	if free, err := tryLock(serverFile, reading); free || err != nil {
		return ""
	}
	return holder
}
