package harness

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Process is one run of the server, with what it has logged.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
	exit    error

	mu      sync.Mutex
	log     strings.Builder
	url     string
	logged  chan struct{} // closed and replaced on every line
	logDone chan struct{}
}

var listeningLine = regexp.MustCompile(`"msg":"listening","url":"([^"]+)"`)

func start(command *exec.Cmd) (*Process, error) {
	// With a pipe of our own, Wait does not wait for children that inherit it.
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = input, input
	if err := errors.Join(command.Start(), input.Close()); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p := &Process{command: command, exited: make(chan struct{}), logged: make(chan struct{}), logDone: make(chan struct{})}
	go p.collect(output)
	go func() {
		p.exit = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *Process) collect(output *os.File) {
	defer close(p.logDone)
	defer func() { _ = output.Close() }()
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		p.mu.Lock()
		p.log.WriteString(line)
		if match := listeningLine.FindStringSubmatch(line); match != nil {
			p.url = match[1]
		}
		close(p.logged)
		p.logged = make(chan struct{})
		p.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) error { return p.command.Process.Signal(signal) }

// Exited is closed once the process is gone.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// URL is where the process listens, or "" until it does.
func (p *Process) URL() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.url
}

// Log is everything that the process has printed so far.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// AwaitLog waits until the process has printed text.
func (p *Process) AwaitLog(text string) error {
	timeout := time.After(Patience)
	for done := false; ; {
		p.mu.Lock()
		log, logged := p.log.String(), p.logged
		p.mu.Unlock()
		if strings.Contains(log, text) {
			return nil
		}
		if done {
			return fmt.Errorf("the server did not log %s:\n%s", text, log)
		}
		select {
		case <-logged:
		case <-p.logDone:
			done = true
		case <-timeout:
			done = true
		}
	}
}

// Wait waits until the process and its children have exited, and returns an error
// unless its status was 0.
func (p *Process) Wait() error {
	timeout := time.After(Patience)
	for _, done := range []chan struct{}{p.exited, p.logDone} {
		select {
		case <-done:
		case <-timeout:
			return errors.New("the server did not exit")
		}
	}
	return p.exit
}
