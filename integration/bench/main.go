// Command bench measures the built server from outside, over HTTP, against an
// instant model on loopback. It reads every turn back, and fails rather than
// print a figure for work that did not happen.
//
//	go run ./integration/bench [flags] [-- server flags]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

type options struct {
	binary, dir, replica string
	serverArgs           []string

	sessions, accounts, history int
	duration                    time.Duration
	steps, kills                int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parse(args []string) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&o.binary, "binary", "", "server to measure (default: build this module's)")
	flags.StringVar(&o.dir, "dir", "", "folder on the disk to measure (default: the temporary folder)")
	flags.StringVar(&o.replica, "replica", "none", "none, file, or s3 for an in-memory store on loopback")
	flags.IntVar(&o.sessions, "sessions", 32, "sessions that take turns at once")
	flags.IntVar(&o.accounts, "accounts", 8, "accounts that share the sessions")
	flags.IntVar(&o.history, "history", 10, "turns after which a session is replaced by a new one")
	flags.DurationVar(&o.duration, "duration", 10*time.Second, "how long to measure throughput")
	flags.IntVar(&o.steps, "steps", 200, "tool steps to time in a lone session")
	flags.IntVar(&o.kills, "kills", 0, "instead of measuring speed, kill -9 the server this many times under load")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	o.serverArgs = flags.Args()
	if min(o.sessions, o.accounts, o.history, o.steps) < 1 || o.duration <= 0 || o.kills < 0 {
		return o, errors.New("-sessions, -accounts, -history, -steps and -duration must be positive, and -kills not negative")
	}
	o.accounts = min(o.accounts, o.sessions)
	return o, nil
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	o, err := parse(args)
	if err != nil {
		return err
	}
	r := &rig{options: o, out: out}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.open(); err != nil {
		return err
	}
	fsync, err := fsyncTime(r.root)
	if err != nil {
		return err
	}
	r.report("machine", "%s/%s, %d cores shared with the load, fsync %s (p50)", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), ms(fsync))
	r.report("server", "replica %s, extra flags %q", o.replica, o.serverArgs)
	if o.kills > 0 {
		return r.measureRecovery(ctx)
	}
	if err := r.measureThroughput(ctx); err != nil {
		return err
	}
	return r.measureToolStep(ctx)
}
