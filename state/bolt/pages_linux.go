package bolt

import "syscall"

// dropPages releases the file's mapped pages. They stay in the page cache but no longer count towards this process's
// memory, so reading all of a large catalog takes no more memory than reading a small one.
func (f *file) dropPages() {
	// This is only advice to the kernel, so an error does not matter.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, f.db.Info().Data, uintptr(f.tx.Size()), syscall.MADV_DONTNEED)
}
