// Package integration holds the black-box tests: they start the built binary
// against strict fakes, and use only what a client can.
//
// Not for import outside this module.
package integration
