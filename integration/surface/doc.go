// Package surface holds a snapshot of what clients rely on, and the test that
// fails when a change would break one of them.
//
// Not for import outside this module.
package surface
