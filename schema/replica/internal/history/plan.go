// Package history works on the LTX files in a replica: it finds the chain that
// leads to a moment, turns a chain into a database file, merges small files
// into larger ones and decides which are no longer needed.
//
// A chain is never shortened silently: a gap, a missing end or a bad checksum
// is ErrDamaged.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/superfly/ltx"

	"github.com/seed-agents/seed-agents/schema/replica/internal/store"
)

// ErrDamaged means that the replica has been used but cannot be restored in full.
var ErrDamaged = errors.New("the replica is damaged")

// End returns the last transaction in files, or 0.
func End(files []store.File) ltx.TXID {
	var end ltx.TXID
	for _, f := range files {
		end = max(end, f.Max)
	}
	return end
}

// Latest returns the chain to the newest transaction, which must be at least
// known. The chain is empty only for a replica that has never held anything.
func Latest(files []store.File, known ltx.TXID) ([]store.File, error) {
	chain, _ := walk(files, func(store.File) (bool, error) { return true, nil })
	if reached, want := End(chain), max(End(files), known); reached < want {
		return nil, fmt.Errorf("%w: it once held %d transactions, but the file with transaction %d is missing", ErrDamaged, want, reached+1)
	}
	for _, f := range chain {
		if f.Size < ltx.HeaderSize+ltx.TrailerSize {
			return nil, damaged(f, io.ErrUnexpectedEOF)
		}
	}
	return chain, nil
}

// Until returns the chain to the last state recorded at or before t. It is
// empty if the replica does not reach back that far.
func Until(ctx context.Context, s store.Store, files []store.File, t time.Time) ([]store.File, error) {
	tooNew := map[store.File]bool{}
	inTime := func(f store.File) (bool, error) {
		if tooNew[f] {
			return false, nil
		}
		// A listing has only the time of the upload.
		header, err := Header(ctx, s, f)
		tooNew[f] = header.Timestamp > t.UnixMilli()
		return !tooNew[f], err
	}
	chain, err := walk(files, inTime)
	if err != nil {
		return nil, err
	}
	// A gap matters only if something beyond it was recorded by then.
	reached := End(chain)
	var beyond store.File
	for _, f := range files {
		if f.Max > reached && (beyond.Max == 0 || f.Min < beyond.Min) {
			beyond = f
		}
	}
	if beyond.Min <= reached+1 {
		return chain, nil
	}
	if wanted, err := inTime(beyond); err != nil || !wanted {
		return chain, err
	}
	return nil, gap(ctx, s, chain)
}

// gap names the latest time that a chain which ends too soon can be restored to.
func gap(ctx context.Context, s store.Store, chain []store.File) error {
	if len(chain) == 0 {
		return fmt.Errorf("%w: its first file is missing", ErrDamaged)
	}
	header, err := Header(ctx, s, chain[len(chain)-1])
	if err != nil {
		return err
	}
	return fmt.Errorf("%w: the file with transaction %d is missing, so it can be restored only up to %s",
		ErrDamaged, End(chain)+1, time.UnixMilli(header.Timestamp).UTC().Format(time.RFC3339Nano))
}

// walk starts from nothing and takes, at each step, the usable file that reaches furthest.
func walk(files []store.File, usable func(store.File) (bool, error)) ([]store.File, error) {
	files = slices.SortedFunc(slices.Values(files), func(a, b store.File) int {
		return cmp.Or(cmp.Compare(b.Max, a.Max), cmp.Compare(b.Level, a.Level))
	})
	var chain []store.File
	var reached ltx.TXID
	for i := 0; i < len(files) && files[i].Max > reached; i++ {
		if files[i].Min > reached+1 {
			continue
		}
		if ok, err := usable(files[i]); err != nil {
			return nil, err
		} else if ok {
			chain, reached, i = append(chain, files[i]), files[i].Max, -1
		}
	}
	return chain, nil
}

// Earliest returns the oldest file that a restore can start from.
func Earliest(files []store.File) (oldest store.File) {
	for _, f := range files {
		if f.Min == 1 && (oldest.Max == 0 || f.Max < oldest.Max) {
			oldest = f
		}
	}
	return oldest
}

// Header fetches the header of a file in the replica.
func Header(ctx context.Context, s store.Store, f store.File) (ltx.Header, error) {
	body, err := s.Open(ctx, f, ltx.HeaderSize)
	if err != nil {
		return ltx.Header{}, fmt.Errorf("read %s: %w", f.Name(), err)
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(body)
	if err != nil {
		return ltx.Header{}, fmt.Errorf("read %s: %w", f.Name(), err)
	}
	var header ltx.Header
	if err := header.UnmarshalBinary(data); err != nil {
		return header, damaged(f, err)
	}
	return header, nil
}

func damaged(f store.File, cause error) error {
	return fmt.Errorf("%w: level %d file %s: %s", ErrDamaged, f.Level, f.Name(), cause.Error())
}
