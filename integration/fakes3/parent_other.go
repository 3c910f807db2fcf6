//go:build !linux

package fakes3

import "os/exec"

// dieWithParent has no counterpart outside Linux; Close still ends the server.
func dieWithParent(*exec.Cmd) {}
