package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	waits = Program{Source: body(`return ctx.now()`)}
	spins = Program{Source: body(`await ctx.now(); for (;;);`)}
)

func TestAChildLivesOnlyWhileItIsUseful(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir})
	first, _ := startOn(t, h, waits)
	child := first.process
	first.Close()
	first.Close()

	h.linger = time.Millisecond
	second, _ := startOn(t, h, waits)
	if second.process != child {
		t.Error("the second script did not get the first one's process")
	}
	if _, err := first.Settle(t.Context(), Settlement{ID: 1}); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed VM answered %v", err)
	}
	wantOutput(t, resolve(t, second, 1, `2`), `2`)
	<-child.exited
}

func TestPrepareLeavesOneChildForTheNextScript(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir})
	prepared := func() []*spare {
		for h.Prepare(); ; time.Sleep(time.Millisecond) {
			h.mu.Lock()
			spares, done := slices.Clone(h.spares), h.launching == nil
			h.mu.Unlock()
			if done {
				return spares
			}
		}
	}
	first, second := prepared(), prepared()
	if len(first) != 1 || !slices.Equal(first, second) {
		t.Fatalf("preparing twice left the spares %v, and then %v", first, second)
	}
	vm, _ := startOn(t, h, waits)
	if vm.process != first[0].process {
		t.Error("the script did not get the prepared process")
	}
	wantOutput(t, resolve(t, vm, 1, `2`), `2`)
}

func TestAScriptTakesAReleasedChildWhileANewOneStarts(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir})
	first, _ := startOn(t, h, waits)
	child := first.process
	h.mu.Lock()
	h.launching = &launch{} // A start that never ends.
	h.mu.Unlock()
	go func() {
		for len(h.places) < 2 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		first.Close()
	}()
	if second, _ := startOn(t, h, waits); second.process != child {
		t.Error("the second script did not get the first one's process")
	}
}

func TestStartWaitsForAPlace(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir, MaxProcesses: 2})
	first, _ := startOn(t, h, waits)
	second, _ := startOn(t, h, waits)
	children := map[*process]bool{first.process: true, second.process: true}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, _, err := h.Start(ctx, waits); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a third script got %v", err)
	}

	var scripts sync.WaitGroup
	for i := range 20 {
		scripts.Go(func() {
			vm, _, err := h.Start(t.Context(), waits)
			if err != nil {
				t.Error(err)
				return
			}
			defer vm.Close()
			if !children[vm.process] {
				t.Error("a third process was started")
			}
			if step, err := vm.Settle(t.Context(), Settlement{ID: 1, Value: raw(strconv.Itoa(i))}); string(step.Output) != strconv.Itoa(i) {
				t.Errorf("script %d got %s, %v", i, show(step), err)
			}
		})
	}
	first.Close()
	second.Close()
	scripts.Wait()
}

func TestStoppingAScriptThatSpins(t *testing.T) {
	type scene struct {
		host   *Host
		vm     *VM
		pid    int
		cancel context.CancelFunc
	}
	for name, c := range map[string]struct {
		stop func(scene)
		want error
	}{
		"its context ends": {func(s scene) { s.cancel() }, context.Canceled},
		"it is closed":     {func(s scene) { s.vm.Close() }, ErrClosed},
		"its host closes":  {func(s scene) { s.host.Close() }, ErrClosed},
		"SIGKILL":          {func(s scene) { _ = syscall.Kill(s.pid, syscall.SIGKILL) }, errChildGone},
		"SIGTERM":          {func(s scene) { _ = syscall.Kill(s.pid, syscall.SIGTERM) }, errChildGone},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, Options{CacheDir: cacheDir, MaxProcesses: 1})
			vm, _ := startOn(t, h, spins)
			child := vm.process
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			child.stdin = afterWrite{child.stdin, sync.OnceFunc(func() { go c.stop(scene{h, vm, child.pid, cancel}) })}

			if step, err := vm.Settle(ctx, Settlement{ID: 1}); !errors.Is(err, c.want) {
				t.Fatalf("got %s, %v", show(step), err)
			}
			if err := syscall.Kill(child.pid, 0); !errors.Is(err, syscall.ESRCH) {
				t.Errorf("the child is still there: %v", err)
			}
			next, _, err := h.Start(t.Context(), waits)
			next.Close()
			if (err == nil) == (name == "its host closes") {
				t.Errorf("the next script got %v", err)
			}
		})
	}
}

type afterWrite struct {
	io.Writer
	then func()
}

func (w afterWrite) Write(p []byte) (int, error) {
	defer w.then()
	return w.Writer.Write(p)
}

func TestAScriptOutlivesTheContextThatStartedIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	vm, _, err := newHost(t, Options{CacheDir: cacheDir}).Start(ctx, waits)
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	wantOutput(t, resolve(t, vm, 1, `1`), `1`)
}

func TestADeadSpareIsReplaced(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir, MaxProcesses: 1})
	startOn(t, h, Program{Source: body(``)})
	if err := syscall.Kill(h.spares[0].pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_, step := startOn(t, h, Program{Source: body(`return 1`)})
	wantOutput(t, step, `1`)
}

func TestMistakesOfTheCallerAreErrors(t *testing.T) {
	vm, _ := start(t, body(`ctx.log('info', 'm'); ctx.continueAsNew(); await ctx.now(); await ctx.now()`))
	resolve(t, vm, 3, `1`)
	for _, id := range []int{0, 1, 2, 3, 5} {
		if _, err := vm.Settle(t.Context(), Settlement{ID: id}); err == nil || !strings.Contains(err.Error(), "does not await") {
			t.Errorf("effect %d: %v", id, err)
		}
	}
	if _, err := vm.Settle(t.Context(), Settlement{ID: 4, Value: raw(`{`)}); err == nil || !strings.Contains(err.Error(), "not JSON") {
		t.Errorf("got %v", err)
	}
}

func TestTheCacheHeals(t *testing.T) {
	t.Parallel()
	start(t, body(``))
	dir := t.TempDir()
	c, source := cache(dir), cache(cacheDir)
	unlock, err := source.lock()
	if err != nil {
		t.Fatal(err)
	}
	err = os.CopyFS(dir, os.DirFS(cacheDir))
	if unlock(); err != nil {
		t.Fatal(err)
	}
	run := func() (log string, code os.FileInfo, name string) {
		var lines bytes.Buffer
		h := NewHost(Options{CacheDir: dir, Log: slog.New(slog.NewTextHandler(&lines, nil))})
		defer h.Close()
		_, step := startOn(t, h, Program{Source: body(`return 1`)})
		wantOutput(t, step, `1`)
		files, _ := filepath.Glob(filepath.Join(c.engineDir(), "*", "*"))
		if len(files) != 1 {
			t.Fatalf("the cache has %q", files)
		}
		code, _ = os.Stat(files[0])
		return lines.String(), code, files[0]
	}

	_, before, name := run()
	if log, after, _ := run(); log != "" || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("a sound cache was rebuilt: %s", log)
	}
	content, _ := os.ReadFile(name)
	clear(content[100:2000]) // The addresses of functions, which wazero does not check.
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if log, _, _ := run(); !strings.Contains(log, "was damaged") {
		t.Errorf("the log has %q", log)
	}
	if log, _, _ := run(); log != "" {
		t.Errorf("the log has %q", log)
	}
}

func TestTheCacheKeepsOnlyTheLatestBuild(t *testing.T) {
	dir := t.TempDir()
	for _, build := range []string{"old", "new", "new"} {
		warning, err := withCache(setup{CacheDir: dir}, func(engineDir string) error {
			return errors.Join(os.MkdirAll(engineDir, 0o700), os.WriteFile(filepath.Join(engineDir, build), []byte(build), 0o600))
		})
		files, _ := os.ReadDir(cache(dir).engineDir())
		if warning != nil || err != nil || len(files) != 1 || files[0].Name() != build {
			t.Fatalf("after %s: %v, %v, %v", build, files, warning, err)
		}
	}
}

func TestACacheThatCannotBeUsedIsOnlyAWarning(t *testing.T) {
	var booted []string
	warning, err := withCache(setup{CacheDir: filepath.Join(os.DevNull, "cache")}, func(engineDir string) error {
		booted = append(booted, engineDir)
		return nil
	})
	if err != nil || !strings.Contains(fmt.Sprint(warning), "cannot be used") || len(booted) != 1 || booted[0] != "" {
		t.Errorf("booted from %q: %v, %v", booted, warning, err)
	}
}
