// Differential sends the same request sequences to two servers and prints how
// their answers differ. docs/compatibility.md explains it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"sync"
	"syscall"
)

const usage = `usage: differential [flags] BASELINE CANDIDATE

Each is the URL of a server on loopback, or a shell command that starts one, in
which $PORT and $DIR stand for a free port and an empty folder.
`

func main() {
	only := flag.String("only", "", "run the sequences whose names match this regular expression")
	all := flag.Bool("all", false, "also print the differences that have a known reason")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 2 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Arg(1), *only, *all); err != nil {
		fmt.Fprintln(os.Stderr, "differential:", err)
		os.Exit(1)
	}
}

func run(baseline, candidate, only string, all bool) error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	selected, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	var urls [2]string
	for i, target := range []string{baseline, candidate} {
		url, stop, err := reach(ctx, target)
		if err != nil {
			return err
		}
		defer stop()
		urls[i] = url
	}
	return compareServers(ctx, urls, selected).print(os.Stdout, all)
}

// sequences holds every sequence by name. Each starts from new accounts.
var sequences = map[string]func(*side){}

type report struct {
	sequences, steps int
	actions          map[string]bool
	differences      []difference
	// failures are the sequences that could not be played to their end.
	failures []error
}

func compareServers(ctx context.Context, urls [2]string, selected *regexp.Regexp) *report {
	r := &report{actions: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(sequences)) {
		if !selected.MatchString(name) {
			continue
		}
		var sides [2]*side
		var players sync.WaitGroup
		for i, url := range urls {
			players.Go(func() { sides[i] = play(ctx, url, sequences[name]) })
		}
		players.Wait()
		for i, role := range []string{"baseline", "candidate"} {
			if sides[i].failure != nil {
				r.failures = append(r.failures, fmt.Errorf("%s stopped on the %s: %w", name, role, sides[i].failure))
			}
		}
		r.sequences++
		r.steps += len(sides[0].steps)
		maps.Copy(r.actions, sides[1].served)
		r.differences = append(r.differences, compareSteps(name, sides[0].normalized(), sides[1].normalized())...)
	}
	return r
}

// print returns an error unless every difference has a known reason.
func (r *report) print(out io.Writer, all bool) error {
	explained, unexplained := map[string]int{}, 0
	for _, d := range r.differences {
		if reason := knownReason(d); reason == "" {
			unexplained++
			_, _ = fmt.Fprintln(out, d.clipped())
		} else if explained[reason]++; all {
			_, _ = fmt.Fprintf(out, "%s [%s]\n", d.clipped(), reason)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(explained)) {
		_, _ = fmt.Fprintf(out, "%5d  %s\n", explained[reason], reason)
	}
	_, _ = fmt.Fprintf(out, "%d sequences, %d steps, %d actions answered; %d differences, %d without a known reason\n",
		r.sequences, r.steps, len(r.actions), len(r.differences), unexplained)
	switch {
	case r.sequences == 0:
		return errors.New("no sequence matches -only")
	case len(r.failures) > 0:
		return errors.Join(r.failures...)
	case unexplained > 0:
		return errors.New("the servers differ")
	}
	return nil
}
