package replica

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/seed-agents/seed-agents/schema/replica/internal/child"
)

// process is one running child and its pipes.
type process struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	reports chan child.Report // Closed when the child's output ends.
	exited  chan struct{}
	tasks   sync.WaitGroup
}

func spawn(folderLock *os.File, log *slog.Logger) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, ChildCommand)
	cmd.Env = childEnv(os.Environ())
	if folderLock != nil {
		cmd.ExtraFiles = []*os.File{folderLock} // The first is child.FolderLockFD.
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr, cmd.Start()); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, stdin: stdin, reports: make(chan child.Report), exited: make(chan struct{})}
	p.tasks.Go(func() { relayLogs(stderr, log) })
	p.tasks.Go(func() {
		defer close(p.exited)
		defer close(p.reports)
		for decoder := json.NewDecoder(stdout); ; {
			var report child.Report
			if decoder.Decode(&report) != nil {
				return
			}
			p.reports <- report
		}
	})
	return p, nil
}

func (p *process) send(message any) error { return json.NewEncoder(p.stdin).Encode(message) }

// wait kills the child if it still runs, reaps it and returns how it ended, which is never nil.
func (p *process) wait() error {
	_ = p.cmd.Process.Kill()
	for range p.reports {
	}
	p.tasks.Wait()
	return cmp.Or(p.cmd.Wait(), errors.New("exit status 0"))
}

// childEnv leaves out the server's own variables, which include the master key.
// The CA bundle travels in the setup instead.
func childEnv(environ []string) []string {
	return slices.DeleteFunc(environ, func(entry string) bool {
		return strings.HasPrefix(entry, "SEED_AGENTS_") || strings.HasPrefix(entry, "AWS_CA_BUNDLE=")
	})
}

// relayLogs passes on the child's JSON log, and anything else, such as a panic, as errors.
func relayLogs(stderr io.Reader, log *slog.Logger) {
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		var fields map[string]any
		var head struct {
			Level slog.Level
			Msg   string
		}
		decoder := json.NewDecoder(strings.NewReader(lines.Text()))
		decoder.UseNumber()
		if decoder.Decode(&fields) != nil || json.Unmarshal(lines.Bytes(), &head) != nil {
			log.Error("replicator output", "line", lines.Text())
			continue
		}
		var attrs []slog.Attr
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if key != slog.TimeKey && key != slog.LevelKey && key != slog.MessageKey {
				attrs = append(attrs, slog.Any(key, fields[key]))
			}
		}
		log.LogAttrs(context.Background(), head.Level, head.Msg, attrs...)
	}
	_, _ = io.Copy(io.Discard, stderr) // An overlong line must not block the child.
}

func lowestLevel(log *slog.Logger) slog.Level {
	if log.Enabled(context.Background(), slog.LevelDebug) {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}
