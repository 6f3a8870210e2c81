//go:build !linux

package bolt

func (*file) dropPages() {}
