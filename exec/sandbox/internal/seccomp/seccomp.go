// Package seccomp builds the system call filter for sandboxed code.
//
// Not for import outside this module.
package seccomp
