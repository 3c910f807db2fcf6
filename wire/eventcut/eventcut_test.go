package eventcut

import (
	"strconv"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

func TestAPreviewIsBoundedWhateverItsShape(t *testing.T) {
	long := strings.Repeat("é", 20_000)
	wide, rows := map[string]any{}, make([]any, 100)
	for i := range 20_000 {
		wide[strconv.Itoa(i)] = i
	}
	for i := range rows {
		rows[i] = []any{long, long}
	}
	for name, output := range map[string]any{
		"text": long + long, "many keys": wide, "lists of long texts": rows, "a long key": map[string]any{long + long: 1},
	} {
		whole, err := dagcbor.Marshal(map[string]any{"summary": "kept", "output": output})
		if err != nil {
			t.Fatal(err)
		}
		preview, truncated, err := Preview(whole)
		if err != nil || !truncated || len(preview) > StoredLimit {
			t.Fatalf("%s: %d bytes, truncated %v, error %v", name, len(preview), truncated, err)
		}
		var got struct {
			Summary string `json:"summary"`
		}
		if err := dagcbor.Unmarshal(preview, &got); err != nil || got.Summary != "kept" {
			t.Errorf("%s: the summary is %q, error %v", name, got.Summary, err)
		}
	}
}
