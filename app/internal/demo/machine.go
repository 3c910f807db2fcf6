package demo

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/seed-agents/seed-agents/schema/secrets"
)

// machine is a disk and a replica, and the server that runs on them.
type machine struct {
	disk, replica string
	program       string
	// env is all the environment that the server gets, so that it cannot find the
	// user's data, bucket or site.
	env []string

	server  *exec.Cmd // nil when none runs
	logRead chan struct{}
	address atomic.Value // the host and port of the latest server
}

func newMachine(folder, siteURL string) (*machine, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	m := &machine{disk: filepath.Join(folder, "disk"), replica: filepath.Join(folder, "replica")}
	m.env = []string{
		"TMPDIR=" + folder,
		"SEED_AGENTS_DATA_DIR=" + m.disk,
		"SEED_AGENTS_REPLICA_URL=" + (&url.URL{Scheme: "file", Path: m.replica}).String(),
		"SEED_AGENTS_MASTER_KEY=" + secrets.GenerateKey(),
		"SEED_AGENTS_HM_SERVER_URL=" + siteURL,
		"SEED_AGENTS_HTTP_PORT=0",
		"SEED_AGENTS_LOG_FORMAT=json",
		"SEED_AGENTS_SESSION_TITLE_GENERATION=false",
	}
	m.program, err = os.Executable()
	return m, err
}

// start returns once the server answers actions.
func (m *machine) start(ctx context.Context) error {
	server := exec.Command(m.program)
	server.Env, server.SysProcAttr = m.env, ownProcessGroup()
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return fmt.Errorf("start a server: %w", err)
	}
	m.server, m.logRead = server, make(chan struct{})

	ready, lastLine := make(chan string, 1), ""
	go func() {
		defer close(m.logRead)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			lastLine = lines.Text()
			var entry struct{ Msg, URL string }
			if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "ready" {
				ready <- entry.URL
			}
		}
	}()
	select {
	case url := <-ready:
		m.address.Store(strings.TrimPrefix(url, "http://"))
		return nil
	case <-m.logRead:
		return fmt.Errorf("the server did not start: %s", lastLine)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *machine) pid() int { return m.server.Process.Pid }

// kill ends the server's process group, and so its replicator too.
func (m *machine) kill() {
	if m.server == nil {
		return
	}
	_ = syscall.Kill(-m.pid(), syscall.SIGKILL) // fails if the group has already gone
	<-m.logRead
	_ = m.server.Wait() // reports the signal
	m.server = nil
}

// httpClient reaches the latest server, since each takes a new port.
func (m *machine) httpClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, m.address.Load().(string))
	}}}
}
