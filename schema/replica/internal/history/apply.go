package history

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/superfly/ltx"
	"golang.org/x/sync/errgroup"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

const (
	// Small files are fetched a batch at a time, since their cost is latency.
	prefetchFiles = 16
	prefetchSize  = 1 << 20
	bufferSize    = 256 << 10
	readAttempts  = 3
)

// Progress says how much of a restore has been downloaded, in bytes.
type Progress struct{ Done, Total int64 }

// Apply writes the database that chain describes to path, durably, and returns
// the header of the last file. Files are applied one after another, so memory
// and open connections do not grow with the length of the chain.
func Apply(ctx context.Context, s store.Store, chain []store.File, path string, report func(Progress)) (_ ltx.Header, err error) {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return ltx.Header{}, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	a := applier{store: s, out: out, report: report}
	for _, f := range chain {
		a.progress.Total += f.Size
	}
	report(a.progress)
	for batch := range slices.Chunk(chain, prefetchFiles) {
		fetched := prefetch(ctx, s, batch)
		for i, f := range batch {
			if err := a.applyWithRetry(ctx, f, fetched[i]); err != nil {
				return ltx.Header{}, err
			}
		}
	}
	report(a.progress)
	if err := out.Truncate(int64(a.header.Commit) * int64(a.header.PageSize)); err != nil {
		return ltx.Header{}, err
	}
	return a.header, out.Sync()
}

// prefetch leaves nil for files that are large or could not be read; those are streamed.
func prefetch(ctx context.Context, s store.Store, files []store.File) [][]byte {
	fetched := make([][]byte, len(files))
	var group errgroup.Group
	for i, f := range files {
		if f.Size > prefetchSize {
			continue
		}
		group.Go(func() error {
			body, err := s.Open(ctx, f, 0)
			if err != nil {
				return err
			}
			defer func() { _ = body.Close() }()
			data := make([]byte, f.Size)
			if _, err = io.ReadFull(body, data); err == nil {
				fetched[i] = data
			}
			return err
		})
	}
	_ = group.Wait()
	return fetched
}

type applier struct {
	store    store.Store
	out      *os.File
	header   ltx.Header
	progress Progress
	report   func(Progress)
	reported time.Time
}

// applyWithRetry starts a file again when its download breaks; writing pages twice is harmless.
func (a *applier) applyWithRetry(ctx context.Context, f store.File, fetched []byte) (err error) {
	start := a.progress.Done
	if fetched != nil {
		return a.apply(ctx, f, bytes.NewReader(fetched))
	}
	for range readAttempts {
		a.progress.Done = start
		var body io.ReadCloser
		if body, err = a.store.Open(ctx, f, 0); err == nil {
			err = a.apply(ctx, f, body)
			_ = body.Close()
		}
		if err == nil || errors.Is(err, ErrDamaged) {
			return err
		}
		if errors.Is(err, fs.ErrNotExist) || ctx.Err() != nil {
			break
		}
	}
	return fmt.Errorf("restore level %d file %s: %w", f.Level, f.Name(), err)
}

// apply tells a failure to read or write from a file whose bytes are wrong.
func (a *applier) apply(ctx context.Context, f store.File, body io.Reader) error {
	src := &meter{ctx: ctx, Reader: body, applier: a}
	dst := &pageWriter{out: a.out}
	err := recovered(func() error { return a.copyPages(f, bufio.NewReaderSize(src, int(min(f.Size, bufferSize))), dst) })
	if err != nil && src.err == nil && dst.err == nil {
		return damaged(f, err)
	}
	return err
}

func (a *applier) copyPages(f store.File, src io.Reader, dst *pageWriter) error {
	decoder := ltx.NewDecoder(src)
	if err := decoder.DecodeHeader(); err != nil {
		return err
	}
	a.header = decoder.Header()
	if a.header.MinTXID != f.Min || a.header.MaxTXID != f.Max {
		return errors.New("it holds other transactions than its name says")
	}
	page := make([]byte, a.header.PageSize)
	for {
		var header ltx.PageHeader
		if err := decoder.DecodePage(&header, page); err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated file.
			return errors.Join(decoder.Close(), dst.flush())
		} else if err != nil {
			return err
		}
		if header.Pgno > a.header.Commit {
			return fmt.Errorf("page %d is beyond the end of the database", header.Pgno)
		}
		if err := dst.write(int64(header.Pgno-1)*int64(len(page)), page); err != nil {
			return err
		}
	}
}

// recovered calls fn, which decodes LTX. The decoder panics on a file cut off inside its trailer.
func recovered(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed LTX data: %v", cause)
		}
	}()
	return fn()
}

// meter reports progress and remembers a failure to read.
type meter struct {
	io.Reader
	ctx     context.Context
	applier *applier
	err     error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err = m.ctx.Err(); m.err != nil {
		return 0, m.err
	}
	n, err := m.Reader.Read(p)
	if err != io.EOF {
		m.err = err
	}
	a := m.applier
	a.progress.Done += int64(n)
	if time.Since(a.reported) > 200*time.Millisecond {
		a.reported = time.Now()
		a.report(a.progress)
	}
	return n, err
}

// pageWriter joins neighbouring pages into one write and remembers a failure.
type pageWriter struct {
	out    *os.File
	offset int64
	run    []byte
	err    error
}

func (w *pageWriter) write(offset int64, page []byte) error {
	if offset != w.offset+int64(len(w.run)) || len(w.run) >= bufferSize {
		if err := w.flush(); err != nil {
			return err
		}
		w.offset = offset
	}
	w.run = append(w.run, page...)
	return nil
}

func (w *pageWriter) flush() error {
	_, w.err = w.out.WriteAt(w.run, w.offset)
	w.run = w.run[:0]
	return w.err
}

// Verify checks the checksum of one LTX file.
func Verify(src io.Reader) error {
	return recovered(ltx.NewDecoder(bufio.NewReader(src)).Verify)
}
