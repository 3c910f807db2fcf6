//go:build !cgo

package database

// Without cgo, go-sqlite3 has no error type and refuses to open any file. This
// lets such a build compile, which is how other platforms are type-checked.
func resultCode(error) int { return 0 }
