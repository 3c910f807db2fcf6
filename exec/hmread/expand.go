package hmread

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/seed-agents/seed-agents/wire/markdown"
)

// maxExpansion is about the most embedded content that one prompt or message gains.
const maxExpansion = 64 << 10

// An Expansion is a prompt or a message with its references resolved.
type Expansion struct {
	Text string
	// Sections are the parts of Text that show what is embedded.
	Sections []string
	// Complete says that the site answered every question.
	Complete bool
}

// Refers reports, cheaply, whether text may hold a mention, an embed or a query.
func Refers(text string) bool {
	return strings.Contains(text, "<hm://") || strings.Contains(text, queryPrefix+"{") || strings.Contains(text, " type:Query") || strings.Contains(text, " type:Embed")
}

// queryPrefix is how markdown.PromptText writes a query block.
const queryPrefix = "Query: "

var (
	mentionPattern = regexp.MustCompile("`[^`]*`|\\\\.|<hm://[^\\s<>]+>") // code and escapes match only to be passed over
	leadPattern    = regexp.MustCompile(`^\s*(?:(?:[-*+>]|\d{1,9}[.)])\s+)?`)
	// tagPattern matches what could pass for one of the tags that the server puts in prompts.
	tagPattern = regexp.MustCompile(`(?i)<(\s*/?\s*(?:\w+_\w+|context|notice|attachments)[\s>/])`)
)

func defuse(text string) string { return tagPattern.ReplaceAllString(text, "&lt;$1") }

// expand labels the mentions in text, and adds what each embed or query shows after
// its line. It changes nothing else, and nothing in code.
func (r *resolver) expand(ctx context.Context, text string) Expansion {
	lines := strings.Split(text, "\n")
	blocks, at := references(lines)
	view := r.view(ctx, "", blocks, embedLevels)

	var sections []string
	labelRoom := maxExpansion // One name may be mentioned thousands of times.
	for i, b := range blocks {
		line := &lines[at[i]]
		if embed, shown := view.Embeds[b.ID]; shown {
			sections = append(sections, defuse(embed.String()))
			*line += "\n" + sections[len(sections)-1]
		} else if len(b.Annotations) > 0 {
			*line = mentionPattern.ReplaceAllStringFunc(*line, func(match string) string {
				if link := match[1 : len(match)-1]; match[0] == '<' && view.Names[link] != "" && labelRoom > 0 {
					labelRoom -= len(view.Names[link])
					return defuse(view.Mention(link))
				}
				return match
			})
		}
	}
	return Expansion{strings.Join(lines, "\n"), sections, !r.failed.Load()}
}

// references returns a block for each line that refers to something, and that line's index.
func references(lines []string) (blocks []*markdown.Block, at []int) {
	var fence string
	for i, line := range lines {
		content := strings.TrimSpace(line[len(leadPattern.FindString(line)):])
		switch rest := strings.TrimLeft(content, "`"); {
		case fence != "":
			if rest == "" && strings.HasPrefix(content, fence) {
				fence = ""
			}
		case strings.HasPrefix(content, "```") && !strings.Contains(rest, "`"):
			fence = content[:len(content)-len(rest)]
		case Refers(content):
			b := reference(content)
			b.ID = strconv.Itoa(i)
			blocks, at = append(blocks, b), append(at, i)
		}
	}
	return blocks, at
}

// reference takes an address alone on its line for an embed, since that is how an embed is written for a model.
func reference(content string) *markdown.Block {
	var query map[string]any
	if encoded, ok := strings.CutPrefix(content, queryPrefix); ok && json.Unmarshal([]byte(encoded), &query) == nil && query["includes"] != nil {
		return &markdown.Block{Type: "Query", Attributes: map[string]any{"query": query}}
	}
	if doc, err := markdown.Parse(content); err == nil && len(doc.Blocks) == 1 {
		switch b := doc.Blocks[0]; {
		case b.Type == "Embed" || b.Type == "Query":
			return b
		case b.Type == "Paragraph" && b.Text == "\uFFFC" && len(b.Annotations) == 1 && !strings.Contains(b.Annotations[0].Link, "/:profile"):
			return &markdown.Block{Type: "Embed", Link: b.Annotations[0].Link}
		}
	}
	b := paragraph("")
	for _, match := range mentionPattern.FindAllString(content, -1) {
		if match[0] == '<' {
			b.Annotations = append(b.Annotations, markdown.Annotation{Type: "Embed", Link: match[1 : len(match)-1]})
		}
	}
	return b
}
