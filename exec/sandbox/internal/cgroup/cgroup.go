// Package cgroup gives each sandbox a control group, below the server's own, that limits
// its memory, processes and CPU time. It speaks version 2, and version 1 for the
// controllers that the host keeps there.
//
// Not for import outside this module.
package cgroup
