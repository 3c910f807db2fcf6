package dagcbor

import (
	"bytes"
	"fmt"

	"github.com/seed-agents/seed-agents/wire/internal/item"
)

// Raw is one encoded value, carried without being decoded. An empty Raw is no
// value: Marshal leaves it out of a struct or map whatever its tag, and writes
// null for it anywhere else.
type Raw []byte

// IsZero reports whether r is empty, for the omitzero tag.
func (r Raw) IsZero() bool { return len(r) == 0 }

// MarshalCBOR returns r itself, or undefined if it is empty.
func (r Raw) MarshalCBOR() ([]byte, error) {
	if r.IsZero() {
		// The CBOR library ignores omitempty on a Marshaler, so Marshal drops
		// the entry afterwards.
		return []byte{item.Undefined}, nil
	}
	return r, nil
}

// UnmarshalCBOR stores a copy of data.
func (r *Raw) UnmarshalCBOR(data []byte) error {
	*r = bytes.Clone(data)
	return nil
}

// MarshalJSON transcodes r to what JSON.stringify gives for the decoded value:
// a link is {"/": "<cid>"}, and bytes are an object from index to byte, such as
// {"0":104,"1":105}. Neither comes back from UnmarshalJSON as anything but a
// map. Integers keep all their digits.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	data, err := recordRules.normalize(r)
	if err != nil {
		return nil, fmt.Errorf("invalid DAG-CBOR: %w", err)
	}
	out, _ := appendJSON(make([]byte, 0, len(data)+len(data)/4+16), data)
	return out, nil
}

// UnmarshalJSON converts data as FromJSON does.
func (r *Raw) UnmarshalJSON(data []byte) (err error) {
	*r, err = fromJSON(data, recordRules)
	return err
}
