package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
)

func (r *rig) measureThroughput(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*r.duration+harness.Patience)
	defer cancel()
	model := fakemodel.Start(noteAndAnswer, fakemodel.WithoutRecording())
	defer model.Close()
	talkers, err := r.newTalkers(ctx, model.URL)
	if err != nil {
		return err
	}
	if _, err := talkFor(ctx, talkers, r.duration/10); err != nil { // to open connections and fill caches
		return err
	}

	before, began := r.cpuTimes(), time.Now()
	latencies, err := talkFor(ctx, talkers, r.duration)
	elapsed, after := time.Since(began), r.cpuTimes()
	if err != nil {
		return err
	}
	verified, err := verifyAll(ctx, talkers, model)
	if err != nil {
		return err
	}
	if model.Count() != 2*verified {
		return fmt.Errorf("%d turns made %d model requests, not two each", verified, model.Count())
	}

	turns := time.Duration(len(latencies))
	r.report("load", "%d sessions in %d accounts, renewed every %d turns; a turn is one memory write and an answer", r.sessions, r.accounts, r.history)
	r.report("throughput", "%.0f turns/s (%d turns in %.1f s, all read back)", float64(turns)/elapsed.Seconds(), len(latencies), elapsed.Seconds())
	r.report("turn", "p50 %s, p99 %s", ms(percentile(latencies, 50)), ms(percentile(latencies, 99)))
	if after.server > 0 {
		r.report("CPU a turn", "server %s, its children %s, load generator and fakes %s",
			ms((after.server-before.server)/turns), ms((after.children-before.children)/turns), ms((after.bench-before.bench)/turns))
	}
	return nil
}

// talkFor has every talker take turns, at least one, and returns how long each took.
func talkFor(ctx context.Context, talkers []*talker, duration time.Duration) ([]time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	end, latencies := time.Now().Add(duration), make([][]time.Duration, len(talkers))
	for i, t := range talkers {
		group.Go(func() error {
			for len(latencies[i]) == 0 || time.Now().Before(end) {
				began := time.Now()
				if err := t.takeTurn(ctx); err != nil {
					return fmt.Errorf("%s: %w", t.name, err)
				}
				latencies[i] = append(latencies[i], time.Since(began))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}
