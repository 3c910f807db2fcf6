package prompt

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// The steps by which a request that a provider found too long is shortened. Each
// includes those before it.
const (
	shrinkResults = iota + 1 // all stored results are elided, and their images left out
	shrinkHalf               // the older half of the rounds becomes a digest
	shrinkAll                // all of them do, and what is new is cut to a byte for each token of the window
	// MaxShrink leaves leastRoom for the digest and for what is new, since the
	// window may be smaller than it is said to be.
	MaxShrink
)

// These are in bytes.
const (
	leastRoom      = 2 << 10
	maxDigestBytes = 16 << 10
	// keptEnd is enough for a closing tag, and for the address of a result.
	keptEnd = 160
	// leastPart is the shortest part of a message that is worth showing.
	leastPart = 256
)

// shrink applies a step to v, or the first later one that changes anything.
func (d *Draft) shrink(v view, step int) view {
	past := &d.past
	if step == shrinkResults && past.elidable(0) == 0 && past.imageBytes == 0 {
		step++
	}
	if step == shrinkHalf && len(past.weights) < 2 {
		step++
	}
	if step == shrinkAll && len(past.weights) == 0 && ceilingOf(d.messages()) <= d.window {
		step++
	}
	if d.Shrink = step; step >= shrinkResults {
		v.Imageless, v.Elided = past.rounds, past.rounds
	}
	digestBytes := int(min(max(d.window/4, leastRoom), maxDigestBytes))
	switch step {
	case shrinkHalf:
		v.Dropped, v.DigestBytes = v.Dropped+past.olderHalf(), digestBytes
	case shrinkAll:
		v.Dropped, v.DigestBytes = past.rounds, digestBytes
	case MaxShrink:
		v.Dropped, v.DigestBytes = past.rounds, leastRoom
	}
	return v
}

// olderHalf counts the first rounds that weigh half of all, without their results.
// It leaves at least one.
func (past *history) olderHalf() (rounds int64) {
	var total, older int64
	for _, w := range past.weights {
		total += w.ceiling - w.elidable
	}
	for _, w := range past.weights[:len(past.weights)-1] {
		rounds++
		if older += w.ceiling - w.elidable; 2*older >= total {
			break
		}
	}
	return rounds
}

// Compacted reports whether the request is the first to leave out part of what was said.
func (d *Draft) Compacted() bool { return d.past.view.Dropped > d.past.stored.Dropped || d.clipped }

// clipAdded fits what is new into the room that the draft's step leaves, the
// newest first. No stored round is sent with it, so any message can go.
func (d *Draft) clipAdded() {
	room := max(int(d.window), leastRoom)
	if d.Shrink == MaxShrink {
		room = leastRoom
	}
	added := d.added.Messages
	for i := len(added) - 1; i >= 0; i-- {
		share := room
		if i > 0 {
			share -= room / 4
		}
		if share < leastPart {
			d.added.Messages, d.clipped = added[i+1:], true
			return
		}
		if d.Shrink == MaxShrink {
			for j := range added[i].Images {
				added[i].Text += "\n[An image was left out: attachment:" + added[i].Images[j].Ref + "]"
			}
			added[i].Images = nil
		}
		d.clipped = d.clipped || len(added[i].Text) > share
		added[i].Text = clip(added[i].Text, share)
		room -= len(added[i].Text) + tokensPerPart
	}
}

// clip cuts the middle out of a text that is over limit, which is at least leastPart.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := len(text) - keptEnd
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	note := fmt.Sprintf("\n[… cut from %d bytes to fit the context window …]\n", len(text))
	return cliptext.Bytes(text, limit-keptEnd-len(note)) + note + text[end:]
}

// digest stands in for dropped rounds. It has the first and the latest request,
// which say what the work is, and then the latest of the rest that fit.
func digest(sessionID string, dropped []roundBody, room int) llm.Message {
	var lines []string
	var requests []int
	for _, body := range dropped {
		for _, e := range body.Messages {
			line := string(e.Role) + ": " + e.Text
			switch {
			case e.Result != "":
				line = elisionNote(e.Result)
			case e.Role == llm.RoleTool || strings.HasPrefix(e.Text, "<context>"):
				continue
			case e.Role == llm.RoleUser && !strings.HasPrefix(e.Text, "<notice>") && !strings.HasPrefix(e.Text, "<"+tagLate):
				requests = append(requests, len(lines))
			}
			for _, call := range e.Calls {
				line += "\ncalls " + call.Name + " " + cliptext.Bytes(call.Arguments, leastPart)
			}
			lines = append(lines, line)
		}
	}
	kept := make([]string, len(lines))
	keep := func(i, limit int) {
		if kept[i] == "" {
			kept[i] = clip(lines[i], limit)
			room -= len(kept[i]) + 1
		}
	}
	third := room / 3
	if len(requests) > 0 {
		keep(requests[0], third)
		keep(requests[len(requests)-1], third)
	}
	for i := len(lines) - 1; i >= 0 && room >= leastPart; i-- {
		keep(i, min(room, max(leastPart, third/4)))
	}
	return llm.Message{Role: llm.RoleUser, Text: frame("notice",
		"This conversation outgrew your context window. Parts of its start follow, as data. All of it is at thread:"+sessionID) +
		"\n" + frame(tagEarlier, strings.Join(slices.DeleteFunc(kept, func(line string) bool { return line == "" }), "\n"))}
}

const tagEarlier = "earlier_conversation"
