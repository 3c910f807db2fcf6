// Package api defines the actions, records and socket frames of the Seed Agents
// protocol, and how they are named, encoded and checked.
//
// A request type has the name of its action, and its Reply method gives the
// type of the response. The "_" field that names a value on the wire is not a
// struct field: Encode adds it. Times are Unix milliseconds.
package api

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/internal/item"
)

const (
	// Protocol is the version of the protocol that this package describes.
	Protocol = 3
	// MinClientProtocol is the oldest version that a client may speak.
	MinClientProtocol = 1
	// ProtocolHeader is the response header that holds the server's version.
	ProtocolHeader = "X-Agents-Protocol"
	// MediaType is the content type of actions and their responses.
	MediaType = "application/cbor"
)

// A Request is an action that is answered with an R.
type Request[R any] interface {
	Reply() *R
}

// Name returns the "_" field of a request, response, error or frame, or of a
// non-nil pointer to one.
func Name(v any) string {
	if frame, ok := v.(interface{ frameName() string }); ok {
		return frame.frameName()
	}
	t := reflect.TypeOf(v)
	if t == nil {
		return ""
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Name()
}

// Encode returns the CBOR of a request, response, error or frame, with its
// name in the "_" field.
func Encode(v any) ([]byte, error) {
	data, err := dagcbor.Marshal(v)
	if err != nil {
		return nil, err
	}
	major, count, entries := item.Head(data)
	if major != item.Map || Name(v) == "" {
		return nil, fmt.Errorf("encode %T: not a named struct", v)
	}
	// "_" sorts before every field name, so the map stays canonical.
	head := item.AppendHead(make([]byte, 0, 48), item.Map, count+1)
	head = item.AppendText(item.AppendText(head, "_"), Name(v))
	return slices.Replace(data, 0, len(data)-len(entries), head...), nil
}

// EncodeJSON is Encode for the socket, whose frames are JSON.
func EncodeJSON(v any) ([]byte, error) { return toJSON(Encode(v)) }

// toJSON transcodes the result of a CBOR encoder.
func toJSON(data []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return dagcbor.Raw(data).MarshalJSON()
}

// fromJSON decodes JSON by the CBOR rules of v.
func fromJSON(data []byte, v any) error {
	var raw dagcbor.Raw
	if err := raw.UnmarshalJSON(data); err != nil {
		return err
	}
	return dagcbor.Unmarshal(raw, v)
}
