package toolbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/cliptext"
)

// listedAtOnce keeps a listing near 20 KB.
const listedAtOnce = 100

// page is a contract or a guide.
type page struct {
	Summary  string `json:"summary"`
	Name     string `json:"name"`
	Kind     string `json:"kind,omitempty"`
	CID      string `json:"cid,omitempty"`
	Markdown string `json:"markdown"`
}

type listing struct {
	Summary  string   `json:"summary"`
	Markdown string   `json:"markdown"`
	Tools    []string `json:"tools"`
}

// IsPage lets a model read all of a tool's source, which it needs to rewrite it.
func (page) IsPage()    {}
func (listing) IsPage() {}

func (b *Box) verb(name string) *tool.Tool {
	if i := slices.IndexFunc(b.Verbs, func(t tool.Tool) bool { return t.Name == name }); i >= 0 {
		return &b.Verbs[i]
	}
	return nil
}

// listing shows the callables whose names contain part, or all if none does.
func (s Shelf) listing(q database.Reader, part string, offset int) (listing, error) {
	all, err := s.list(q)
	matching := slices.DeleteFunc(slices.Clone(all), func(c tool.Callable) bool { return !strings.Contains(c.Name, strings.TrimRight(part, "*")) })
	out := listing{Summary: fmt.Sprintf("Listed %d callables", len(matching)), Tools: []string{}}
	if part != "" && len(matching) == 0 {
		matching, out.Summary = all, fmt.Sprintf("There is no tool named %q", cliptext.Bytes(part, maxNameBytes))
	}
	shown := matching[min(offset, len(matching)):]
	shown = shown[:min(len(shown), listedAtOnce)]
	for _, c := range shown {
		out.Tools = append(out.Tools, c.Name)
	}

	var text strings.Builder
	text.WriteString("# Tools\n")
	for _, verb := range s.box.Verbs.Offered(s.policy, s.run) {
		fmt.Fprintf(&text, "\n- %s: %s", verb.Name, Summarize(verb.Description))
	}
	text.WriteString("\n\n# Callables\n" + linesOf(shown))
	if next := offset + len(shown); next < len(matching) {
		fmt.Fprintf(&text, "\n\n%d more: read %s/%s with options.offset %d.", len(matching)-next, prefix, cliptext.Bytes(part, maxNameBytes), next)
	} else if len(all) == 0 {
		text.WriteString("\nThis run has none.")
	}
	out.Markdown = text.String()
	return out, err
}

func (s Shelf) contract(c tool.Callable, withSource bool) (page, error) {
	_, id, err := encode(c.Document)
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n\n%s %s %s\n\n%s\n\n## Input\n\n%s", c.Name, c.Kind, id, s.classNote(c), c.Description, fenced("json", string(c.Input)))
	if c.Output != nil {
		text.WriteString("\n\n## Output\n\n" + fenced("json", string(c.Output)))
	}
	if c.Source != "" && withSource {
		text.WriteString("\n\n## Source\n\n" + fenced(c.Runtime, c.Source))
	}
	return page{"Read the contract of " + c.Name, c.Name, c.Kind, id, text.String()}, err
}

// verbPage is the guide on topic, or the verb's contract if it has none.
func verbPage(verb tool.Tool, topic string) page {
	if guide, found := verb.Guides[topic]; found {
		name := verb.Name + "/" + topic
		return page{Summary: "Read the guide " + name, Name: name, Kind: "guide", Markdown: guide}
	}
	text := fmt.Sprintf("# %s\n\n%s\n\n%s## Input\n\n%s", verb.Name, verb.Description, verb.Details, fenced("json", string(verb.Parameters)))
	if len(verb.Guides) > 0 {
		text += fmt.Sprintf("\n\nGuides, at %s/%s/<topic>: %s.", prefix, verb.Name, strings.Join(slices.Sorted(maps.Keys(verb.Guides)), ", "))
	}
	return page{Summary: "Read the contract of " + verb.Name, Name: verb.Name, Markdown: text}
}

// fenced returns a code block that no run of backticks in code can close.
func fenced(language, code string) string {
	longest, run := 2, 0
	for _, c := range []byte(code) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(code, "\n") + "\n" + fence
}
