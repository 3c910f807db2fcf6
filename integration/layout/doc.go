// Package layout holds the test that keeps the repository in shape: what is at
// the top, which way imports point, and which packages are public.
//
// Not for import outside this module.
package layout
