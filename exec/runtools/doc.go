// Package runtools is the tools with which a run shapes its own tree: delegating,
// planning, returning a result, asking, steering and moving to a new session.
//
// They only check their input. Each returns a request, which package runs commits
// with the call.
//
// Not for import outside this module.
package runtools
