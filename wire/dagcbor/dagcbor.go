// Package dagcbor reads and writes DAG-CBOR, the encoding of the Seed Agents
// protocol.
//
// Everything it writes is canonical, byte for byte what a JavaScript client
// writes for the same value: definite lengths, shortest integers, text keys
// sorted by length and then bytewise, valid UTF-8, whole numbers within
// ±(2^53-1) as integers and every other float in eight bytes. Text is never
// otherwise altered: a leading byte-order mark is kept.
package dagcbor

import (
	"fmt"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

const (
	// MaxDepth is the deepest nesting of lists and maps that Normalize and
	// FromJSON accept.
	MaxDepth = 200

	// maxRecordDepth bounds Marshal and Unmarshal. It leaves room for the
	// records that wrap a value accepted at MaxDepth.
	maxRecordDepth = 256

	// maxRewriteBytes bounds input that is not canonical. Rewriting costs a
	// multiple of the input's size, and released clients never need it.
	maxRewriteBytes = 4 << 20
)

var (
	encoder = must(cbor.EncOptions{
		Sort:          cbor.SortLengthFirst,
		ShortestFloat: cbor.ShortestFloatNone,
		NaNConvert:    cbor.NaNConvertReject,
		InfConvert:    cbor.InfConvertReject,
		IndefLength:   cbor.IndefLengthForbidden,
		NilContainers: cbor.NilContainerAsEmpty,
	}.EncMode())

	// The decoder sees only canonical data, so it repeats none of the checks.
	decoder = must(cbor.DecOptions{
		DefaultMapType:    reflect.TypeFor[map[string]any](),
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		IntDec:            cbor.IntDecConvertSignedOrBigInt,
		UTF8:              cbor.UTF8DecodeInvalid,
		MaxNestedLevels:   maxRecordDepth + 1,
		MaxArrayElements:  math.MaxInt32,
		MaxMapPairs:       math.MaxInt32,
	}.DecModeWithTags(must(linkTagSet())))
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Marshal returns the canonical encoding of v. Struct fields follow their json
// tags. Nil slices and maps are written empty, and invalid UTF-8 becomes
// U+FFFD. NaN, infinities and keys that are not text are errors.
func Marshal(v any) ([]byte, error) {
	data, err := encoder.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encode DAG-CBOR: %w", err)
	}
	data, err = outputRules.normalize(data)
	if err != nil {
		return nil, fmt.Errorf("encode DAG-CBOR: %w", err)
	}
	return data, nil
}

// Unmarshal decodes data into v, refusing the encodings that Normalize refuses.
// Keys match fields exactly, and unknown ones are ignored. Into an interface it
// stores map[string]any, []any, string, []byte, bool, nil, Link, float64, and
// int64 or, where that is too small, big.Int. The result does not alias data.
func Unmarshal(data []byte, v any) error {
	data, err := recordRules.normalize(data)
	if err == nil {
		err = decoder.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("decode DAG-CBOR: %w", err)
	}
	return nil
}

// Normalize validates one encoded value and returns its canonical encoding.
// When data is already canonical it is returned itself, and the memory used
// does not depend on its size.
//
// It refuses padded integers, indefinite lengths, repeated keys, keys that are
// not text, NaN, infinities, tags other than a link's, trailing bytes and
// nesting beyond MaxDepth. In input of up to 4 MiB it repairs unsorted keys,
// short floats, whole numbers written as floats, undefined (which becomes null)
// and invalid UTF-8 (which becomes U+FFFD). Larger input must be canonical.
func Normalize(data []byte) ([]byte, error) {
	data, err := inputRules.normalize(data)
	if err != nil {
		return nil, fmt.Errorf("invalid DAG-CBOR: %w", err)
	}
	return data, nil
}

// rules holds what differs between the callers of normalize.
type rules struct {
	maxDepth   int
	maxRewrite int
	// dropUndefined removes map entries whose value is undefined.
	dropUndefined bool
}

var (
	inputRules  = rules{maxDepth: MaxDepth, maxRewrite: maxRewriteBytes}
	recordRules = rules{maxDepth: maxRecordDepth, maxRewrite: maxRewriteBytes}
	outputRules = rules{maxDepth: maxRecordDepth, maxRewrite: math.MaxInt, dropUndefined: true}
)

func (r rules) normalize(data []byte) ([]byte, error) {
	s := scanner{maxDepth: r.maxDepth, canonical: true}
	rest, err := s.value(data, 0)
	switch {
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, fmt.Errorf("%d bytes follow the value", len(rest))
	case s.canonical:
		return data, nil
	case len(data) > r.maxRewrite:
		return nil, fmt.Errorf("a value over %d bytes must be in canonical form", r.maxRewrite)
	}
	w := rewriter{out: make([]byte, 0, len(data)), dropUndefined: r.dropUndefined}
	if _, err := w.value(data); err != nil {
		return nil, err
	}
	return w.out, nil
}
