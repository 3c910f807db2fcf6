package server

import (
	"time"

	"github.com/seed-agents/seed-agents/exec/sandbox"
	"github.com/seed-agents/seed-agents/wire/api"
)

// probeWait is how long start-up waits for the sandbox's probe, so that the first healthy
// answer says whether code can run. The probe goes on while the database opens.
const probeWait = 2 * time.Second

// openSandbox probes beside the rest of start-up, and logs what it finds.
func (s *server) openSandbox() {
	settings := s.config.Sandbox()
	settings.Log = s.log
	if s.config.ExecBackendReplaced {
		s.log.Warn("--exec-backend microsandbox is not available; using bubblewrap, which shares the host's kernel. --exec-backend gvisor isolates more")
	}
	s.sandbox = sandbox.Open(settings)
	go func() {
		switch status := s.sandbox.Status(); {
		case status.Available:
			s.log.Info("code can run", "backend", status.Backend, "runtimes", status.Runtimes,
				"memoryLimit", status.Memory, "processLimit", status.Processes, "cpuLimit", status.CPU)
			if status.Outdated {
				s.log.Warn("this gVisor is so old that ls fails in it; install a current release")
			}
		case status.ReasonCode == sandbox.CodeFailed:
			s.log.Warn("code cannot run, so agents have no execute tool", "reason", status.Reason, "cause", status.Detail, "fix", status.Fix)
		}
	}()
}

func (s *server) awaitProbe() {
	select {
	case <-s.sandbox.Probed():
	case <-time.After(probeWait):
	}
}

func (s *server) reportSandbox(h *api.Health) {
	select {
	case <-s.sandbox.Probed():
	default:
		h.CodeExecReason, h.CodeExecReasonCode = "The code sandbox is still being tried.", sandbox.CodeFailed
		return
	}
	status := s.sandbox.Status()
	h.CodeExec, h.CodeExecReason, h.CodeExecReasonCode = status.Available, status.Reason, status.ReasonCode
	for _, runtime := range status.Runtimes {
		h.CodeExecRuntimes = append(h.CodeExecRuntimes, string(runtime))
	}
	if status.Available {
		h.Sandbox = &api.SandboxHealth{
			Backend: status.Backend, Network: s.sandbox.Networked(),
			MemoryLimit: status.Memory, ProcessLimit: status.Processes, CPULimit: status.CPU,
		}
	}
}
