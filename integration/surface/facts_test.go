package surface

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// facts maps "<kind> <name>" to a value, which may be empty.
//
// Most are promises, which may be added but must then stay as they are. The rest
// are demands on a client, which may be dropped or loosened, and may be added
// only together with the thing that they are about.
type facts map[string]string

// A demand knows whether a new value allows all that the old one did.
type demand struct {
	// about returns the promise that the demand on a name belongs to.
	about  func(name string) string
	allows func(old, now string) bool
}

var demands = map[string]demand{
	"requires":   {parent("takes"), func(_, _ string) bool { return true }},
	"implements": {parent("go"), func(old, now string) bool { return old == now }},
	"min":        {field, func(old, now string) bool { return number(now) <= number(old) }},
	"max":        {field, func(old, now string) bool { return number(now) >= number(old) }},
	"size":       {field, func(old, now string) bool { return number(now) >= number(old) }},
	"map":        {field, func(_, _ string) bool { return true }},
	"oneof": {field, func(old, now string) bool {
		return !slices.ContainsFunc(strings.Split(old, "|"), func(choice string) bool { return !slices.Contains(strings.Split(now, "|"), choice) })
	}},
}

func parent(kind string) func(string) string {
	return func(name string) string { return kind + " " + name[:strings.LastIndex(name, ".")] }
}

func field(name string) string { return "takes " + strings.TrimSuffix(name, "[]") }

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

// breaks lists the changes that a client written for old could notice.
func breaks(old, now facts) (found []string) {
	for key, was := range old {
		kind, _, _ := strings.Cut(key, " ")
		is, kept := now[key]
		switch d, isDemand := demands[kind]; {
		case isDemand && (!kept || d.allows(was, is)):
		case !kept:
			found = append(found, "gone: "+key)
		case is != was:
			found = append(found, fmt.Sprintf("changed: %s from %s to %s", key, was, is))
		}
	}
	for key := range now {
		kind, name, _ := strings.Cut(key, " ")
		if d, isDemand := demands[kind]; isDemand && !old.has(key) && old.has(d.about(name)) {
			found = append(found, "new demand: "+key)
		}
	}
	slices.Sort(found)
	return found
}

func (f facts) has(key string) bool {
	_, ok := f[key]
	return ok
}

func (f facts) String() string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(f)) {
		text.WriteString(strings.TrimSuffix(key+" = "+f[key], " = ") + "\n")
	}
	return text.String()
}

func parseFacts(text string) facts {
	f := facts{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		f[key] = value
	}
	return f
}
