// Package netns opens a port inside a sandbox's network namespace for the server to
// serve, so that no forwarder has to start in there.
//
// Not for import outside this module.
package netns
