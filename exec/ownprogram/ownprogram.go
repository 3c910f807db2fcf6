// Package ownprogram finds the running program, to start it again as a child.
//
// Not for import outside this module.
package ownprogram

import "os"

// Path prefers the name that still means this build after an upgrade has replaced the file.
func Path() (string, error) {
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil {
		return running, nil
	}
	return os.Executable()
}
