package dagcbor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// FromJSON encodes a JSON value as a JavaScript client would after parsing it.
// Whole numbers within ±(2^53-1) become integers, other numbers floats, and one
// too large for a float null. Invalid UTF-8 and lone surrogates become U+FFFD.
// Of repeated keys the last wins. Nesting beyond MaxDepth is an error.
func FromJSON(data []byte) (Raw, error) { return fromJSON(data, inputRules) }

func fromJSON(data []byte, r rules) (Raw, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var value any
	if err := dec.Decode(&value); err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("invalid JSON: data follows the value")
	}
	encoded, err := encoder.Marshal(resolveNumbers(value))
	if err == nil {
		encoded, err = r.normalize(encoded)
	}
	if err != nil {
		return nil, fmt.Errorf("encode DAG-CBOR: %w", err)
	}
	return encoded, nil
}

// resolveNumbers replaces each json.Number in value, in place.
func resolveNumbers(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, element := range v {
			v[key] = resolveNumbers(element)
		}
	case []any:
		for i, element := range v {
			v[i] = resolveNumbers(element)
		}
	case json.Number:
		f, err := v.Float64()
		switch {
		case err != nil:
			return nil
		case isSafeInteger(f):
			return int64(f)
		default:
			return f
		}
	}
	return value
}

// appendJSON transcodes the canonical value that data starts with.
func appendJSON(dst, data []byte) (out, rest []byte) {
	major, arg, rest := item.Head(data)
	switch major {
	case item.Uint:
		return strconv.AppendUint(dst, arg, 10), rest
	case item.Negative:
		if arg == math.MaxUint64 {
			return append(dst, "-18446744073709551616"...), rest
		}
		return strconv.AppendUint(append(dst, '-'), arg+1, 10), rest
	case item.Bytes:
		return appendJSONBytes(dst, rest[:arg]), rest[arg:]
	case item.Text:
		return appendJSONText(dst, rest[:arg]), rest[arg:]
	case item.List:
		return appendJSONList(dst, rest, arg)
	case item.Map:
		return appendJSONMap(dst, rest, arg)
	case item.Tag:
		id, rest, _ := readLink(data) // The scanner has read this link before.
		return fmt.Appendf(dst, `{"/":%q}`, id), rest
	}
	switch data[0] {
	case item.Null:
		return append(dst, "null"...), rest
	case item.Float64:
		return strconv.AppendFloat(dst, math.Float64frombits(arg), 'g', -1, 64), rest
	default:
		return strconv.AppendBool(dst, data[0] == item.True), rest
	}
}

func appendJSONList(dst, data []byte, count uint64) (out, rest []byte) {
	dst = append(dst, '[')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, data = appendJSON(dst, data)
	}
	return append(dst, ']'), data
}

func appendJSONMap(dst, data []byte, count uint64) (out, rest []byte) {
	dst = append(dst, '{')
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, data = appendJSON(dst, data)
		dst, data = appendJSON(append(dst, ':'), data)
	}
	return append(dst, '}'), data
}

func appendJSONBytes(dst, content []byte) []byte {
	dst = append(dst, '{')
	for i, b := range content {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(append(dst, '"'), int64(i), 10)
		dst = strconv.AppendInt(append(dst, '"', ':'), int64(b), 10)
	}
	return append(dst, '}')
}

// appendJSONText quotes valid UTF-8, escaping only what JSON requires.
func appendJSONText(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[copied:i]...)
		copied = i + 1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\r':
			dst = append(dst, '\\', 'r')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(append(dst, text[copied:]...), '"')
}
