package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// A difference is one place where the candidate departs from the baseline.
type difference struct {
	sequence, step, path string
	baseline, candidate  any
}

// String is the line that known reasons are matched against.
func (d difference) String() string { return d.line(1 << 20) }

func (d difference) clipped() string { return d.line(200) }

func (d difference) line(maxBytes int) string {
	return fmt.Sprintf("%s: %s: %s: %s -> %s", d.sequence, d.step, strings.TrimPrefix(d.path, "."),
		cliptext.Bytes(show(d.baseline), maxBytes), cliptext.Bytes(show(d.candidate), maxBytes))
}

func show(value any) string {
	if value == (absent{}) {
		return "absent"
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text.String())
}

func compareSteps(sequence string, baseline, candidate []step) (found []difference) {
	for i := range min(len(baseline), len(candidate)) {
		a, b := baseline[i], candidate[i]
		report := func(path string, x, y any) { found = append(found, difference{sequence, a.label, path, x, y}) }
		if x, y := at(a.value, "status"), at(b.value, "status"); x != y {
			report("status", x, y) // the bodies are bound to differ too
		} else {
			compareValues("", a.value, b.value, report)
		}
	}
	return found
}

func compareValues(path string, a, b any, report func(path string, a, b any)) {
	switch x := a.(type) {
	case obj:
		if y, ok := b.(obj); ok {
			for _, key := range slices.Sorted(maps.Keys(with(x, y))) {
				compareValues(path+"."+key, field(x, key), field(y, key), report)
			}
			return
		}
	case list:
		if y, ok := b.(list); ok {
			if len(x) != len(y) {
				report(path+".length", len(x), len(y))
			}
			for i := range min(len(x), len(y)) {
				compareValues(fmt.Sprintf("%s.%d", path, i), x[i], y[i], report)
			}
			return
		}
	case nil:
		// A client that takes the baseline's null also takes no field. The reverse does not follow.
		if b == (absent{}) {
			return
		}
	}
	if show(a) != show(b) {
		report(path, a, b)
	}
}

func field(fields obj, key string) any {
	if value, ok := fields[key]; ok {
		return value
	}
	return absent{}
}
