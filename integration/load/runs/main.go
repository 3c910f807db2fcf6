// Command runs measures what scripts and parked runs cost the built server. Each
// measurement reads its work back, and fails rather than print a figure for work
// that did not happen. Run it inside the module, on Linux.
//
//	go run ./integration/load/runs spin   [-scripts 8] [-duration 20s]
//	go run ./integration/load/runs parked [-runs 100000] [-agents 10] [-duration 20s]
//	go run ./integration/load/runs timers [-scripts 8] [-sleeps 25] [-parked 150]
//	go run ./integration/load/runs timeline [-entries 100000]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	binary                                string
	scripts, runs, agents, sleeps, parked int
	duration, settle                      time.Duration
	entries                               int
	maxAddedMB                            int64
}

var measurements = map[string]func(context.Context, *rig) error{"spin": spin, "parked": parked, "timers": timers, "timeline": timeline}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "runs:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if len(args) == 0 || measurements[args[0]] == nil {
		return errors.New("name a measurement: spin, parked, timers or timeline")
	}
	o, err := parse(args[1:])
	if err != nil {
		return err
	}
	r := &rig{options: o, out: out}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.open(); err != nil {
		return err
	}
	return measurements[args[0]](ctx, r)
}

func parse(args []string) (o options, err error) {
	flags := flag.NewFlagSet("runs", flag.ContinueOnError)
	flags.StringVar(&o.binary, "binary", "", "server to measure (default: build this module's)")
	flags.IntVar(&o.scripts, "scripts", 8, "spin, timers: scripts at once")
	flags.DurationVar(&o.duration, "duration", 20*time.Second, "spin: how long to probe; parked: how long to count idle CPU time")
	flags.DurationVar(&o.settle, "settle", 2*time.Minute, "parked: how long to leave the server after parking, while it deletes its finished jobs")
	flags.IntVar(&o.runs, "runs", 100_000, "parked: how many, rounded up to trees of 100")
	flags.IntVar(&o.agents, "agents", 10, "parked: agents that share them, each in its own account")
	flags.Int64Var(&o.maxAddedMB, "max-added-mb", 30, "parked: what the added resident memory must stay under")
	flags.IntVar(&o.sleeps, "sleeps", 25, "timers: short sleeps in each script")
	flags.IntVar(&o.parked, "parked", 150, "timers: scripts that sleep for over a minute, or 0")
	flags.IntVar(&o.entries, "entries", 100_000, "timeline: entries in each")
	switch err := flags.Parse(args); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case min(o.runs, o.agents, o.sleeps, o.entries) < 1 || o.duration <= 0:
		return o, errors.New("-runs, -agents, -sleeps, -entries and -duration must be positive")
	case o.scripts < 1 || o.parked < 0 || max(o.scripts, o.parked) > maxCalls:
		return o, fmt.Errorf("-scripts must be from 1 to %d, and -parked from 0", maxCalls)
	}
	return o, nil
}
