package llm

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	// inlineMember holds such reasoning in a reply's state. It comes first, and is not sent as a member.
	inlineMember = `,"inline":`
)

// inlineThinking keeps reasoning out of the answer when a server with no parser
// for the model leaves it at the start of the content, between think tags.
type inlineThinking struct {
	// held is the content so far, until past is set. Then it is the reasoning with its tags, if there was any.
	held streamedText
	past bool
	// opened and end are where each tag ends, once it has been seen.
	opened, end int
}

// add takes a fragment of content, as a JSON string. Once the answer begins, it
// returns that much of it in the same form.
func (t *inlineThinking) add(quoted string) (answer string) {
	if t.past {
		return quoted
	}
	searched := len(t.held.text)
	added := t.held.add(quoted)
	text := t.held.text
	if t.opened == 0 && !isBlank(added) {
		start := bytes.TrimLeft(text, " \t\r\n")
		if bytes.HasPrefix(start, []byte(thinkOpen)) {
			t.opened = len(text) - len(start) + len(thinkOpen)
		} else if !strings.HasPrefix(thinkOpen, string(start)) {
			return t.release(0)
		}
	}
	if from := max(t.opened, searched-len(thinkClose)); t.opened > 0 && t.end == 0 {
		if at := bytes.Index(text[from:], []byte(thinkClose)); at >= 0 {
			t.end = from + at + len(thinkClose)
		}
	}
	if t.end > 0 {
		if rest := bytes.TrimLeft(text[max(t.end, searched):], " \t\r\n"); len(rest) > 0 {
			return t.release(len(text) - len(rest))
		}
	}
	return `""`
}

// finish returns what is left of the answer. A tag that the model never closed
// was part of its answer, unless the output limit or a call came first.
func (t *inlineThinking) finish(interrupted bool) (answer string) {
	switch {
	case t.past:
		return `""`
	case t.end > 0 || t.opened > 0 && interrupted:
		return t.release(len(t.held.text))
	}
	return t.release(0)
}

func (t *inlineThinking) release(from int) (answer string) {
	answer = strings.TrimSuffix(quote(string(t.held.text[from:])), `"`) + t.held.held + `"`
	t.held, t.past = streamedText{text: t.held.text[:from]}, true
	return answer
}

func (t *inlineThinking) member() []byte {
	if len(t.held.text) == 0 {
		return nil
	}
	return appendString([]byte(inlineMember), string(t.held.text))
}

// cutInline takes the reasoning out of a reply's state, to go back before its text.
func cutInline(members string) (thinking, rest string) {
	if after, found := strings.CutPrefix(members, inlineMember); found {
		value := gjson.Parse(after)
		return value.Str, after[len(value.Raw):]
	}
	return "", members
}
