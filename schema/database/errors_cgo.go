//go:build cgo

package database

import (
	"errors"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

func resultCode(err error) int {
	failure, ok := errors.AsType[sqlite3.Error](err)
	if !ok {
		return 0
	}
	// SQLite reports some refusals of space, such as a quota, as I/O errors.
	if errno := failure.SystemErrno; errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EFBIG {
		return codeFull
	}
	return int(failure.Code)
}
