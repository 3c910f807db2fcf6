// Package item walks encoded CBOR in place, without decoding or copying it.
// It checks nothing: callers pass only data that dagcbor has validated.
package item

import (
	"encoding/binary"
	"iter"
	"math"
)

// Major is the CBOR major type, in the position it has in a head's first byte.
type Major byte

// The major types.
const (
	Uint Major = iota << 5
	Negative
	Bytes
	Text
	List
	Map
	Tag
	Simple
)

// First bytes of the values of major type Simple.
const (
	False     = 0xf4
	True      = 0xf5
	Null      = 0xf6
	Undefined = 0xf7
	Float16   = 0xf9
	Float32   = 0xfa
	Float64   = 0xfb
)

// MajorOf returns the major type of the value that data starts with.
func MajorOf(data []byte) Major { return Major(data[0] & 0xe0) }

// Head reads the head that data starts with. Its argument is the value of an
// integer, the bits of a float, or the length of a string, list or map.
func Head(data []byte) (major Major, arg uint64, rest []byte) {
	major = MajorOf(data)
	switch info := data[0] & 0x1f; info {
	case 24:
		return major, uint64(data[1]), data[2:]
	case 25:
		return major, uint64(binary.BigEndian.Uint16(data[1:])), data[3:]
	case 26:
		return major, uint64(binary.BigEndian.Uint32(data[1:])), data[5:]
	case 27:
		return major, binary.BigEndian.Uint64(data[1:]), data[9:]
	default:
		return major, uint64(info), data[1:]
	}
}

// AppendHead appends the shortest head for major and arg.
func AppendHead(dst []byte, major Major, arg uint64) []byte {
	first := byte(major)
	switch {
	case arg < 24:
		return append(dst, first|byte(arg))
	case arg <= math.MaxUint8:
		return append(dst, first|24, byte(arg))
	case arg <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, first|25), uint16(arg))
	case arg <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, first|26), uint32(arg))
	default:
		return binary.BigEndian.AppendUint64(append(dst, first|27), arg)
	}
}

// AppendText appends text as one value.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(AppendHead(dst, Text, uint64(len(text))), text...)
}

// Next splits data after its first value. The value has no spare capacity, so
// appending to it cannot overwrite rest.
func Next(data []byte) (value, rest []byte) {
	rest = data
	for pending := uint64(1); pending > 0; pending-- {
		major, arg, after := Head(rest)
		rest = after
		switch major {
		case Bytes, Text:
			rest = rest[arg:]
		case List:
			pending += arg
		case Map:
			pending += 2 * arg
		case Tag:
			pending++
		}
	}
	size := len(data) - len(rest)
	return data[:size:size], rest
}

// Content returns the content of the text or byte string that data starts
// with, without spare capacity, and what follows it.
func Content(data []byte) (content, rest []byte) {
	_, size, rest := Head(data)
	return rest[:size:size], rest[size:]
}

// Fields yields the keys and encoded values of the map that data starts with.
func Fields(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		_, count, rest := Head(data)
		for range count {
			var key, value []byte
			key, rest = Content(rest)
			value, rest = Next(rest)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Int returns the value that data starts with, if it is an integer that fits.
func Int(data []byte) (n int64, ok bool) {
	major, arg, _ := Head(data)
	switch {
	case major > Negative || arg > math.MaxInt64:
		return 0, false
	case major == Negative:
		return -1 - int64(arg), true
	default:
		return int64(arg), true
	}
}

// Number returns the value that canonical data starts with, if it is an
// integer or a float. Large integers are rounded.
func Number(data []byte) (n float64, ok bool) {
	major, arg, _ := Head(data)
	switch {
	case major == Uint:
		return float64(arg), true
	case major == Negative:
		return -1 - float64(arg), true
	case data[0] == Float64:
		return math.Float64frombits(arg), true
	default:
		return 0, false
	}
}
