package harness

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Patience is how long the harness waits for anything before it calls it stuck.
const Patience = 90 * time.Second

// NoSite is a site URL on loopback where nothing listens. The default is public.
const NoSite = "http://127.0.0.1:1"

// Server is one machine: a data folder, and the processes started on it in turn.
type Server struct {
	Binary  string
	DataDir string
	// Args and Env are added to the harness's own. They may change between starts.
	Args, Env []string

	process   atomic.Pointer[Process]
	transport *http.Transport
	orphans   []*os.Process
}

// NewServer returns a server that has not been started.
func NewServer(binary, dataDir string, args ...string) *Server {
	listSources() // not in Build, because nothing is recorded during TestMain
	s := &Server{Binary: binary, DataDir: dataDir, Args: args}
	s.transport = &http.Transport{MaxIdleConnsPerHost: 512, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.URL(), "http://"))
	}}
	return s
}

// DBPath is where the database is, unless Args say otherwise.
func (s *Server) DBPath() string { return filepath.Join(s.DataDir, "agents.sqlite") }

// Command returns the binary with args, in an environment that holds Env and
// nothing of the caller's that could reach another host.
func (s *Server) Command(args ...string) *exec.Cmd {
	command := exec.Command(s.Binary, args...)
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(s.DataDir), "TMPDIR=" + os.TempDir(),
		"SEED_AGENTS_DATA_DIR=" + s.DataDir, "SEED_AGENTS_HM_SERVER_URL=" + NoSite,
		"SEED_AGENTS_HTTP_HOSTNAME=127.0.0.1", "SEED_AGENTS_HTTP_PORT=0",
		"SEED_AGENTS_SESSION_TITLE_GENERATION=false", // its requests would upset a scripted model
		"AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}, s.Env...)
	return command
}

// Launch starts a process and does not wait for it to be ready.
func (s *Server) Launch() (*Process, error) {
	process, err := start(s.Command(append([]string{"--log-format=json"}, s.Args...)...))
	if err == nil {
		s.process.Store(process)
		s.transport.CloseIdleConnections()
	}
	return process, err
}

// Start starts a process and waits until it answers actions.
func (s *Server) Start() error {
	process, err := s.Launch()
	if err != nil {
		return err
	}
	return process.AwaitLog(`"msg":"ready"`)
}

// Process is the latest process, or nil before the first.
func (s *Server) Process() *Process { return s.process.Load() }

// URL is where the latest process listens, or "" until it does. Each takes a new port.
func (s *Server) URL() string { return s.Process().URL() }

// HTTP returns a client whose requests go to the latest process, whatever host
// they name.
func (s *Server) HTTP() *http.Client { return &http.Client{Transport: s.transport} }

// Kill is kill -9 of the server alone. It returns once that process is gone.
func (s *Server) Kill() { s.kill(false) }

func (s *Server) kill(withChildren bool) {
	process := s.Process()
	if process == nil {
		return
	}
	// Frozen first, it cannot start a child that we would miss.
	if process.Signal(syscall.SIGSTOP) == nil {
		s.orphans = append(s.orphans, process.Children()...)
	}
	if withChildren {
		killAndWait(s.orphans)
		s.orphans = nil
	}
	_ = process.Signal(syscall.SIGKILL) // fails when it has already exited
	<-process.exited
}

// Stop asks the server to shut down, and fails unless it exits with status 0.
func (s *Server) Stop() error {
	process := s.Process()
	if err := errors.Join(process.Signal(syscall.SIGTERM), process.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, process.Log())
	}
	return nil
}
