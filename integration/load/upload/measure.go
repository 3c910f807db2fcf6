package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seed-agents/seed-agents/integration/harness"
)

// quietTurns is how many turns the latency without an upload is taken from.
const quietTurns = 50

// reporter prints one line of the report.
type reporter func(subject, format string, args ...any)

func measure(ctx context.Context, o options, server *harness.Server, modelURL string, report reporter) error {
	sender, err := newAccount(ctx, server, modelURL)
	if err != nil {
		return err
	}
	talker, err := newAccount(ctx, server, modelURL)
	if err != nil {
		return err
	}
	quiet, err := talker.chat(ctx, func(turns int) bool { return turns < quietTurns })
	if err != nil {
		return err
	}
	report("chat, quiet", "%s", latencies(quiet))

	var sent string
	var busy []time.Duration
	uploading, uploaded := context.WithCancel(ctx)
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		defer uploaded()
		began := time.Now()
		if sent, err = sender.upload(bothCtx, o.size); err == nil {
			elapsed := time.Since(began).Seconds()
			report("upload", "%d bytes in %.1f s, %.1f MiB/s", o.size, elapsed, float64(o.size)/(1<<20)/elapsed)
		}
		return err
	})
	both.Go(func() (err error) {
		busy, err = talker.chat(bothCtx, func(turns int) bool { return turns == 0 || uploading.Err() == nil })
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	report("chat, uploading", "%s", latencies(busy))

	stored, err := sender.digestOfFile(ctx)
	if err != nil {
		return err
	}
	if stored != sent {
		return fmt.Errorf("the file reads back with SHA-256 %s, and was sent with %s", stored, sent)
	}
	report("read back", "SHA-256 %s, as sent", stored)
	return reportPeak(o, server, report)
}

func reportPeak(o options, server *harness.Server, report reporter) error {
	for _, replicator := range server.Process().Children() {
		peak, err := harness.PeakMemory(replicator.Pid)
		if err != nil {
			return err
		}
		report("replicator", "%.0f MB resident at its peak", float64(peak)/1e6)
	}
	peak, err := harness.PeakMemory(server.Process().PID())
	if err != nil {
		return err
	}
	report("server", "%.0f MB resident at its peak", float64(peak)/1e6)
	if peak > o.maxMemory {
		return fmt.Errorf("the server held %d bytes, and -max-memory is %d", peak, o.maxMemory)
	}
	return nil
}

func latencies(turns []time.Duration) string {
	slices.Sort(turns)
	at := func(percent int) float64 { return turns[(len(turns)-1)*percent/100].Seconds() * 1000 }
	return fmt.Sprintf("%d turns: median %.1f ms, p99 %.1f ms, slowest %.1f ms", len(turns), at(50), at(99), at(100))
}
