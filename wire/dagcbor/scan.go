package dagcbor

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// maxSafeInteger is the largest whole number that JavaScript holds exactly.
const maxSafeInteger = 1<<53 - 1

var errTruncated = errors.New("the data ends inside a value")

// A scanner validates untrusted bytes and notes whether they are canonical.
// Repeated keys only clear that note: finding them takes the rewriter's sort.
type scanner struct {
	maxDepth  int
	canonical bool
}

// value checks the value that data starts with and returns what follows it.
func (s *scanner) value(data []byte, depth int) ([]byte, error) {
	major, arg, rest, err := checkedHead(data)
	if err != nil {
		return nil, err
	}
	switch major {
	case item.Bytes, item.Text:
		if arg > uint64(len(rest)) {
			return nil, errTruncated
		}
		if major == item.Text && !utf8.Valid(rest[:arg]) {
			s.canonical = false
		}
		return rest[arg:], nil
	case item.List, item.Map:
		if depth >= s.maxDepth {
			return nil, fmt.Errorf("nesting is deeper than %d levels", s.maxDepth)
		}
		if major == item.Map {
			return s.entries(rest, arg, depth+1)
		}
		for ; arg > 0 && err == nil; arg-- {
			rest, err = s.value(rest, depth+1)
		}
		return rest, err
	case item.Tag:
		_, rest, err = readLink(data)
		return rest, err
	case item.Simple:
		return rest, s.simple(data[0], arg)
	default:
		return rest, nil
	}
}

func (s *scanner) entries(data []byte, count uint64, depth int) ([]byte, error) {
	var previous []byte
	for range count {
		if len(data) > 0 && item.MajorOf(data) != item.Text {
			return nil, errors.New("a map key is not text")
		}
		rest, err := s.value(data, depth)
		if err != nil {
			return nil, err
		}
		// Shortest heads make the bytewise order of encoded keys length-first.
		key := data[:len(data)-len(rest)]
		if bytes.Compare(previous, key) >= 0 {
			s.canonical = false
		}
		previous = key
		if data, err = s.value(rest, depth); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (s *scanner) simple(first byte, arg uint64) error {
	switch first {
	case item.False, item.True, item.Null:
	case item.Undefined:
		s.canonical = false
	case item.Float16, item.Float32, item.Float64:
		f := floatValue(first, arg)
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("a number is not finite")
		}
		if first != item.Float64 || isSafeInteger(f) {
			s.canonical = false
		}
	default:
		return fmt.Errorf("simple value %d is not allowed", arg)
	}
	return nil
}

// checkedHead is item.Head for untrusted bytes.
func checkedHead(data []byte) (major item.Major, arg uint64, rest []byte, err error) {
	if len(data) == 0 {
		return 0, 0, nil, errTruncated
	}
	info := data[0] & 0x1f
	switch {
	case info < 24:
		return item.MajorOf(data), uint64(info), data[1:], nil
	case info > 27:
		return 0, 0, nil, errors.New("a length is indefinite or reserved")
	case len(data) <= 1<<(info-24):
		return 0, 0, nil, errTruncated
	}
	major, arg, rest = item.Head(data)
	smallest := [...]uint64{24, 1 << 8, 1 << 16, 1 << 32}[info-24]
	if major != item.Simple && arg < smallest {
		return 0, 0, nil, errors.New("an integer or length is padded")
	}
	return major, arg, rest, nil
}

func isSafeInteger(f float64) bool {
	return f == math.Trunc(f) && math.Abs(f) <= maxSafeInteger
}
