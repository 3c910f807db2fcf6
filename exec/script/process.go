package script

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/exec/ownprogram"
)

// The server and a child exchange lines of JSON: a setup and its ready, then requests, each
// answered by a Step.
type (
	setup struct {
		CacheDir  string
		Recompile bool
		Fuel      time.Duration
	}
	ready struct{ Warning string }
	// An empty request has the child forget its script, and is not answered.
	request struct {
		Start  *Program    `json:",omitempty"`
		Settle *Settlement `json:",omitempty"`
	}
)

var errChildGone = errors.New("the script's process ended")

// process is one child and its pipes.
type process struct {
	pid      int
	lifetime context.Context
	kill     context.CancelFunc
	stdin    io.Writer
	answers  *json.Decoder
	exited   chan struct{}
	exit     error // Set before exited closes.
}

// spawn returns a child that is ready for a script.
func (h *Host) spawn(ctx context.Context, recompile bool) (*process, error) {
	p, err := h.startProcess()
	if err != nil {
		return nil, fmt.Errorf("start a process for the script: %w", err)
	}
	s := setup{Recompile: recompile, Fuel: h.fuel}
	if h.options.CacheDir != "" {
		s.CacheDir, _ = filepath.Abs(h.options.CacheDir) // Without a working directory there is no cache.
	}
	var answer ready
	if err := p.exchange(ctx, s, &answer); err != nil {
		if h.lifetime.Err() != nil {
			return nil, ErrClosed
		}
		return nil, err
	}
	h.options.Log.Debug("started a process for scripts", "pid", p.pid)
	if answer.Warning != "" {
		h.options.Log.Warn("starting the script engine", "warning", answer.Warning)
	}
	return p, nil
}

func (h *Host) startProcess() (*process, error) {
	program, err := ownprogram.Path()
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	p := &process{exited: make(chan struct{})}
	p.lifetime, p.kill = context.WithCancel(h.lifetime)
	cmd := exec.CommandContext(p.lifetime, program, ChildCommand)
	cmd.Args[0], cmd.Env, cmd.Dir = os.Args[0], []string{}, "/"
	// In a group of its own it is spared the terminal's Ctrl-C, and can lower all its threads' priority.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var complaint firstBytes
	cmd.Stderr = &complaint
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		p.kill()
		return nil, err
	}
	p.pid, p.stdin, p.answers = cmd.Process.Pid, stdin, json.NewDecoder(stdout)
	h.children.Go(func() {
		p.exit = fmt.Errorf("%w: %v %s", errChildGone, cmd.Wait(), bytes.TrimSpace(complaint)) //nolint:errorlint // It may be nil.
		p.kill()
		close(p.exited)
	})
	return p, nil
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // A script's JSON keeps its bytes.
	return encoder
}

func (p *process) send(message any) error {
	if err := p.lifetime.Err(); err != nil {
		return err
	}
	return newEncoder(p.stdin).Encode(message)
}

// exchange sends a message and reads its answer. After an error the child is gone.
func (p *process) exchange(ctx context.Context, message, answer any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errOverdue)
	defer cancel()
	disarm := context.AfterFunc(ctx, p.kill)
	err := p.send(message)
	if err == nil {
		err = p.answers.Decode(answer)
	}
	if disarm() && err == nil {
		return nil
	}
	p.kill()
	<-p.exited
	if _, isOurs := errors.AsType[*json.MarshalerError](err); isOurs {
		return fmt.Errorf("a value for the script is not JSON: %w", err)
	}
	switch {
	case errors.Is(context.Cause(ctx), errOverdue):
		return errOverdue
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return p.exit
}

var errOverdue = fmt.Errorf("the script's process did not answer within %d minutes", patience/time.Minute)

// firstBytes keeps the start of a child's error output, which says why it crashed.
type firstBytes []byte

func (f *firstBytes) Write(p []byte) (int, error) {
	const most = 1024
	*f = append(*f, p[:min(len(p), most-len(*f))]...)
	return len(p), nil
}
