package webtools

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/seed-agents/seed-agents/exec/fair"
	"github.com/seed-agents/seed-agents/exec/ownprogram"
	"github.com/seed-agents/seed-agents/wire/web"
)

// ChildCommand is the argument with which the program is run to convert one page.
const ChildCommand = "read-page"

const (
	extractTime   = 20 * time.Second
	extractMemory = 512 << 20
	niceness      = 10
)

type extracted struct {
	web.Article
	Failure string
}

// extractor converts HTML in child processes. A page can be built to take any
// amount of time or memory, and only a process can be stopped.
type extractor struct {
	processes *fair.Slots
	account   string
}

func (e extractor) extract(ctx context.Context, d web.Document) (web.Article, error) {
	release, err := e.processes.Acquire(ctx, e.account)
	if err != nil {
		return web.Article{}, err
	}
	defer release()
	tooSlow := fmt.Errorf("its HTML takes over %v to convert; try options.raw", extractTime)
	ctx, cancel := context.WithTimeoutCause(ctx, extractTime, tooSlow)
	defer cancel()

	var input bytes.Buffer
	program, err := ownprogram.Path()
	if err = errors.Join(err, gob.NewEncoder(&input).Encode(d)); err != nil {
		return web.Article{}, err
	}
	child := exec.CommandContext(ctx, program, ChildCommand)
	child.Args[0], child.Env, child.Dir, child.Stdin = os.Args[0], []string{}, "/", &input
	// In a group of its own it is spared the terminal's Ctrl-C, and can lower all its threads' priority.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := child.Output()
	var result extracted
	switch {
	case ctx.Err() != nil:
		return web.Article{}, context.Cause(ctx)
	case err != nil || gob.NewDecoder(bytes.NewReader(output)).Decode(&result) != nil:
		return web.Article{}, errors.New("its HTML is too large or complex to convert; try options.raw")
	case result.Failure != "":
		return web.Article{}, errors.New(result.Failure + "; try options.raw")
	}
	return result.Article, nil
}

// RunChild converts the document on its input, and returns an exit code. The program
// must call it first thing when os.Args[1] is ChildCommand.
func RunChild() int {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, niceness) // it only spares the server
	go exitAtLimits(time.Now().Add(extractTime + time.Second))
	var d web.Document
	if gob.NewDecoder(os.Stdin).Decode(&d) != nil {
		return 1
	}
	article, err := web.Extract(d)
	result := extracted{Article: article}
	if err != nil {
		result.Failure = err.Error()
	}
	if gob.NewEncoder(os.Stdout).Encode(result) != nil {
		return 1
	}
	return 0
}

// exitAtLimits also ends a child whose parent was killed.
func exitAtLimits(deadline time.Time) {
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for now := range time.Tick(10 * time.Millisecond) {
		if metrics.Read(mapped); now.After(deadline) || mapped[0].Value.Uint64() > extractMemory {
			os.Exit(1)
		}
	}
}
