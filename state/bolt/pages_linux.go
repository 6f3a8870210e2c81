package bolt

import "syscall"

// dropPages hands the file's mapped pages back. They stay in the page cache, but
// no longer count towards this process's memory, so that reading a large catalog
// from end to end takes no more than reading a small one.
func (f *file) dropPages() {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, f.db.Info().Data, uintptr(f.tx.Size()), syscall.MADV_DONTNEED) // only advice
}
