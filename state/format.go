package state

// FormatVersion is the format in which every store writes a catalog. A catalog of an earlier format is read as it is,
// and is migrated in the same transaction as the first write to it.
const FormatVersion = 2

// Migration says that a write has changed a catalog's format.
type Migration struct{ From, To int }
