package dagcbor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/x448/float16"
	"golang.org/x/text/encoding/unicode"

	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// A rewriter builds the canonical form of bytes that a scanner has accepted.
type rewriter struct {
	out           []byte
	scratch       []byte
	dropUndefined bool
}

// An entry locates a rewritten key and its value in the output.
type entry struct{ start, keyEnd, end int }

// value rewrites the value that data starts with and returns what follows it.
func (w *rewriter) value(data []byte) (rest []byte, err error) {
	major, arg, rest := item.Head(data)
	switch {
	case major == item.Text:
		return rest[arg:], w.text(rest[:arg])
	case major == item.Map:
		return w.entries(rest, arg)
	case major == item.List:
		w.out = item.AppendHead(w.out, item.List, arg)
		for ; arg > 0 && err == nil; arg-- {
			rest, err = w.value(rest)
		}
	case data[0] == item.Undefined:
		w.out = append(w.out, item.Null)
	case data[0] >= item.Float16:
		w.out = appendNumber(w.out, floatValue(data[0], arg))
	default:
		var value []byte
		value, rest = item.Next(data)
		w.out = append(w.out, value...)
	}
	return rest, err
}

func (w *rewriter) text(text []byte) (err error) {
	if !utf8.Valid(text) {
		// Unlike bytes.ToValidUTF8, this writes as many U+FFFD as JavaScript does.
		if text, err = unicode.UTF8.NewDecoder().Bytes(text); err != nil {
			return err
		}
	}
	w.out = item.AppendText(w.out, text)
	return nil
}

func (w *rewriter) entries(data []byte, count uint64) (rest []byte, err error) {
	start := len(w.out)
	entries := make([]entry, 0, count)
	for range count {
		var key []byte
		key, data = item.Content(data)
		if w.dropUndefined && data[0] == item.Undefined {
			data = data[1:]
			continue
		}
		e := entry{start: len(w.out)}
		if err := w.text(key); err != nil {
			return nil, err
		}
		e.keyEnd = len(w.out)
		if data, err = w.value(data); err != nil {
			return nil, err
		}
		e.end = len(w.out)
		entries = append(entries, e)
	}
	return data, w.sortEntries(start, entries)
}

// sortEntries turns the entries written from start onwards into a sorted map.
func (w *rewriter) sortEntries(start int, entries []entry) error {
	key := func(e entry) []byte { return w.out[e.start:e.keyEnd] }
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(key(a), key(b)) })

	w.scratch = item.AppendHead(w.scratch[:0], item.Map, uint64(len(entries)))
	for i, e := range entries {
		if i > 0 && bytes.Equal(key(entries[i-1]), key(e)) {
			name, _ := item.Content(key(e))
			return fmt.Errorf("map key %.64q is repeated", name)
		}
		w.scratch = append(w.scratch, w.out[e.start:e.end]...)
	}
	w.out = append(w.out[:start], w.scratch...)
	return nil
}

func floatValue(first byte, bits uint64) float64 {
	switch first {
	case item.Float16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case item.Float32:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func appendNumber(dst []byte, f float64) []byte {
	switch {
	case !isSafeInteger(f):
		return binary.BigEndian.AppendUint64(append(dst, item.Float64), math.Float64bits(f))
	case f < 0:
		return item.AppendHead(dst, item.Negative, uint64(-1-f))
	default:
		return item.AppendHead(dst, item.Uint, uint64(f))
	}
}
