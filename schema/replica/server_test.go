package replica

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const (
	serverCommand = "test-server"
	exitLost      = 3
)

// runServer is a server in a process of its own, to be killed or frozen. It
// writes until its input closes, and prints each row that Sync has confirmed.
func runServer(url, dbPath, ttl string) {
	check := func(err error) {
		if errors.Is(err, ErrLost) {
			os.Exit(exitLost)
		} else if err != nil {
			log.Fatal(err)
		}
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ctx := context.Background()
	leaseTTL, err := time.ParseDuration(ttl)
	check(err)
	r, err := New(Config{URL: url, DBPath: dbPath, LeaseTTL: leaseTTL, Levels: []time.Duration{100 * time.Millisecond}})
	check(err)
	check(r.Acquire(ctx))
	db, err := openDatabase(dbPath)
	check(err)
	check(r.Begin(ctx))
	for {
		var tag string
		check(db.QueryRow(`INSERT INTO notes (tag, body) VALUES (hex(randomblob(8)), randomblob(20000)) RETURNING tag`).Scan(&tag))
		check(r.Sync(ctx))
		fmt.Println(tag, r.Status().ChildPID)
	}
}

type server struct {
	t        *testing.T
	cmd      *exec.Cmd
	lines    *bufio.Scanner
	acked    []string
	childPID int
}

func startServer(t *testing.T, cfg Config) *server {
	program, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(patiently(t), program, serverCommand, cfg.URL, cfg.DBPath, cfg.LeaseTTL.String())
	cmd.Stderr = t.Output()
	_, err = cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return &server{t: t, cmd: cmd, lines: bufio.NewScanner(stdout)}
}

func (s *server) next() bool {
	if !s.lines.Scan() {
		return false
	}
	var tag string
	_, err := fmt.Sscan(s.lines.Text(), &tag, &s.childPID)
	must(s.t, err)
	s.acked = append(s.acked, tag)
	return true
}

func (s *server) awaitAcks(n int) {
	s.t.Helper()
	for range n {
		if !s.next() {
			s.t.Fatal("the server ended early")
		}
	}
}

// wait returns the exit code, with every row that was confirmed in s.acked.
func (s *server) wait() int {
	for s.next() {
	}
	_ = s.cmd.Wait()
	return s.cmd.ProcessState.ExitCode()
}

func (s *server) signal(signal syscall.Signal) { must(s.t, s.cmd.Process.Signal(signal)) }
