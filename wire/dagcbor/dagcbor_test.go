package dagcbor_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	linkText = "bafyreifqce62g3seztilu6ijg6b7chbkgbalzmej3qpah4v53g3yxustl4"
	// shortLink is tag 42 over bafkqaaa, the identity CID of no bytes.
	shortLink = "d82a450001550000"
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func nested(depth int) []byte { return append(bytes.Repeat([]byte{0x81}, depth), 0) }

func TestNormalizeRepairs(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"unsorted keys":        {"a3 626161 01 6162 02 6161 03", "a3 6161 03 6162 02 626161 01"},
		"nested unsorted keys": {"a2 6162 81 a2 6162 01 6161 02 6161 00", "a2 6161 00 6162 81 a2 6161 02 6162 01"},
		"half float":           {"f9 3e00", "fb 3ff8000000000000"},
		"single float":         {"fa 3fc00000", "fb 3ff8000000000000"},
		"whole float":          {"fb 4000000000000000", "02"},
		"negative whole float": {"f9 c000", "21"},
		"negative zero":        {"fb 8000000000000000", "00"},
		"2^53-1 as a float":    {"fb 433fffffffffffff", "1b 001fffffffffffff"},
		"undefined":            {"a1 6161 f7", "a1 6161 f6"},
		"two stray bytes":      {"62 ffff", "66 efbfbd efbfbd"},
		"a cut character":      {"63 e282 61", "64 efbfbd 61"},
		"beside a link":        {"82" + shortLink + "f7", "82" + shortLink + "f6"},
	} {
		got, err := dagcbor.Normalize(unhex(t, c.in))
		if err != nil || !bytes.Equal(got, unhex(t, c.want)) {
			t.Errorf("%s: got %x, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestNormalizeReturnsCanonicalInputItself(t *testing.T) {
	for name, data := range map[string][]byte{
		"byte-order mark": unhex(t, "64 efbbbf 61"),
		"2^53 as a float": unhex(t, "fb 4340000000000000"),
		"2^64-1":          unhex(t, "1b ffffffffffffffff"),
		"-2^64":           unhex(t, "3b ffffffffffffffff"),
		"empty key":       unhex(t, "a2 60 01 6161 02"),
		"link":            unhex(t, shortLink),
		"deepest nesting": nested(dagcbor.MaxDepth),
	} {
		got, err := dagcbor.Normalize(data)
		if err != nil || len(got) != len(data) || &got[0] != &data[0] {
			t.Errorf("%s: got %x, %v; want the input itself", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for in, cause := range map[string]string{
		"":                               "ends inside",
		"19 01":                          "ends inside",
		"62 61":                          "ends inside",
		"a1":                             "ends inside",
		"5b ffffffffffffffff":            "ends inside",
		"9b ffffffffffffffff":            "ends inside",
		"bb ffffffffffffffff":            "ends inside",
		"18 17":                          "padded",
		"39 00ff":                        "padded",
		"78 01 61":                       "padded",
		"d9002a 45 0001550000":           "padded",
		"9f ff":                          "indefinite",
		"7f 6161 ff":                     "indefinite",
		"1c":                             "reserved",
		"a2 6161 01 6161 02":             "repeated",
		"a3 616101 616201 616101":        "repeated",
		"a2 61fe 01 61ff 02":             "repeated",
		"a1 01 02":                       "not text",
		"f9 7e00":                        "not finite",
		"fb 7ff0000000000000":            "not finite",
		"c1 00":                          "tag 1",
		"c2 41 01":                       "tag 2",
		"d82a 61 61":                     "zero byte",
		"d82a 44 01550000":               "zero byte",
		"d82a 42 0001":                   "read a link",
		"f0":                             "simple value",
		"f8 14":                          "simple value",
		"00 00":                          "follow",
		strings.Repeat("81", 300) + "00": "nesting",
	} {
		if _, err := dagcbor.Normalize(unhex(t, in)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Normalize(%s) = %v, want an error with %q", in, err, cause)
		}
		if err := dagcbor.Unmarshal(unhex(t, in), new(any)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Unmarshal(%s) = %v, want an error with %q", in, err, cause)
		}
	}
}

func TestTheDeepestInputFitsInARecord(t *testing.T) {
	if _, err := dagcbor.Normalize(nested(dagcbor.MaxDepth + 1)); err == nil {
		t.Error("nesting beyond MaxDepth was accepted")
	}
	data, err := dagcbor.Marshal(map[string]any{"events": []any{dagcbor.Raw(nested(dagcbor.MaxDepth))}})
	if err != nil {
		t.Fatal(err)
	}
	if err := dagcbor.Unmarshal(data, new(any)); err != nil {
		t.Error(err)
	}
	text, err := dagcbor.Raw(data).MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	var back dagcbor.Raw
	if err := back.UnmarshalJSON(text); err != nil || !bytes.Equal(back, data) {
		t.Errorf("through JSON: %x, %v", back, err)
	}
}

func TestLargeInputTakesNoMemory(t *testing.T) {
	const items = 5 << 20
	data := append([]byte{0x9a, 0, items >> 16, 0, 0}, bytes.Repeat([]byte{0xa0}, items)...)
	var err error
	if allocs := testing.AllocsPerRun(1, func() { _, err = dagcbor.Normalize(data) }); err != nil || allocs > 0 {
		t.Errorf("canonical input: %v allocations, %v", allocs, err)
	}
	data[len(data)-1] = 0xf7
	if _, err := dagcbor.Normalize(data); err == nil || !strings.Contains(err.Error(), "canonical form") {
		t.Errorf("large input that needs rewriting: %v", err)
	}
}

func TestMarshal(t *testing.T) {
	type record struct {
		Long      []string       `json:"bb"`
		Short     map[string]any `json:"c"`
		OmitEmpty dagcbor.Raw    `json:"e,omitempty"`
		OmitZero  dagcbor.Raw    `json:"z,omitzero"`
	}
	for name, c := range map[string]struct {
		in   any
		want string
	}{
		"nil containers": {record{}, "a2 6163 a0 626262 80"},
		"raw values":     {record{OmitEmpty: dagcbor.Raw{1}, OmitZero: dagcbor.Raw{0xf6}}, "a4 6163 a0 6165 01 617a f6 626262 80"},
		"empty raw":      {[]dagcbor.Raw{nil}, "81 f6"},
		"whole floats":   {map[string]any{"a": []any{2.0, -1.0, 1.5}}, "a1 6161 83 02 20 fb3ff8000000000000"},
		"float32":        {float32(1.5), "fb 3ff8000000000000"},
		"invalid UTF-8":  {"a\xff", "64 61 efbfbd"},
		"link":           {dagcbor.Link{Cid: cid.MustParse("bafkqaaa")}, shortLink},
	} {
		if got, err := dagcbor.Marshal(c.in); err != nil || !bytes.Equal(got, unhex(t, c.want)) {
			t.Errorf("%s: got %x, %v; want %s", name, got, err, c.want)
		}
	}
	for _, bad := range []any{math.NaN(), math.Inf(1), map[int]int{1: 2}, dagcbor.Link{}, dagcbor.Raw{0x62}, make(chan int)} {
		if got, err := dagcbor.Marshal(bad); err == nil {
			t.Errorf("Marshal(%#v) = %x, want an error", bad, got)
		}
	}
}

func TestUnmarshalIntoAny(t *testing.T) {
	want := map[string]any{
		"link":  dagcbor.Link{Cid: cid.MustParse(linkText)},
		"list":  []any{int64(1), int64(-1), 1.5, nil, true, "\ufeffé", []byte{1}},
		"large": *new(big.Int).SetUint64(math.MaxUint64),
	}
	data, err := dagcbor.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got any
	if err := dagcbor.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v; want %#v", got, err, want)
	}
}

func TestUnmarshalCopiesRawAndKeepsNull(t *testing.T) {
	var got struct {
		A dagcbor.Raw `json:"a"`
		B dagcbor.Raw `json:"b"`
		C int         `json:"c"`
	}
	data := unhex(t, "a3 6143 01 6161 8101 6162 f6")
	err := dagcbor.Unmarshal(data, &got)
	clear(data)
	if err != nil || !bytes.Equal(got.A, []byte{0x81, 1}) || !bytes.Equal(got.B, []byte{0xf6}) || got.C != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// randomValue returns a value that JSON can hold, and no whole float.
func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(7); {
	case kind == 0:
		return r.Int64N(1<<53) >> r.IntN(53) * int64(1-2*r.IntN(2))
	case kind == 1:
		return float64(r.IntN(4000)-2000) + 0.25
	case kind == 2:
		return []any{nil, true, false}[r.IntN(3)]
	case kind == 3 || depth == 0:
		return randomText(r)
	case kind == 4:
		list := make([]any, r.IntN(5))
		for i := range list {
			list[i] = randomValue(r, depth-1)
		}
		return list
	default:
		entries := map[string]any{}
		for range r.IntN(6) {
			entries[randomText(r)] = randomValue(r, depth-1)
		}
		return entries
	}
}

func randomText(r *rand.Rand) string {
	alphabet := []rune("ab\"\\\n\r\t\x00\x1f<é世😀\ufeff\u2028")
	text := make([]rune, r.IntN(20))
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

// The CBOR library is the oracle: what it writes loosely must normalize to what
// it writes with DAG-CBOR's options.
func TestNormalizeAgreesWithTheLibrary(t *testing.T) {
	loose, err := cbor.EncOptions{ShortestFloat: cbor.ShortestFloat16}.EncMode()
	if err != nil {
		t.Fatal(err)
	}
	strict, err := cbor.EncOptions{Sort: cbor.SortLengthFirst}.EncMode()
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		value := randomValue(r, 4)
		in, inErr := loose.Marshal(value)
		want, wantErr := strict.Marshal(value)
		if inErr != nil || wantErr != nil {
			t.Fatal(inErr, wantErr)
		}
		if got, err := dagcbor.Normalize(in); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("Normalize(%x) = %x, %v; want %x", in, got, err, want)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	for _, seed := range []string{"a3 626161 f93e00 6162 f7 6161 62ffff", "83 3bffffffffffffffff 4101" + shortLink} {
		f.Add(unhex(f, seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := dagcbor.Normalize(data)
		if err != nil {
			return
		}
		var value any
		if err := dagcbor.Unmarshal(data, &value); err != nil {
			t.Fatal(err)
		}
		if again, err := dagcbor.Marshal(value); err != nil || !bytes.Equal(again, once) {
			t.Fatalf("%x normalizes to %x but re-encodes to %x, %v", data, once, again, err)
		}
		text, err := dagcbor.Raw(once).MarshalJSON()
		if err == nil {
			err = new(dagcbor.Raw).UnmarshalJSON(text)
		}
		if err != nil {
			t.Fatalf("%x as JSON %s: %v", once, text, err)
		}
	})
}
