package database

import "slices"

// SQLite's primary result codes.
const (
	codeBusy     = 5
	codeIO       = 10
	codeCorrupt  = 11
	codeFull     = 13
	codeCantOpen = 14
	codeNotADB   = 26
)

// IsStorageFailure reports whether err came from the disk or a lock rather than
// from the write itself, so that the same write can succeed later.
func IsStorageFailure(err error) bool {
	return slices.Contains([]int{codeBusy, codeIO, codeFull, codeCantOpen}, resultCode(err))
}

// IsDiskFull reports whether err says that the disk has no room.
func IsDiskFull(err error) bool { return resultCode(err) == codeFull }

func isCorruption(err error) bool {
	return slices.Contains([]int{codeCorrupt, codeNotADB}, resultCode(err))
}
