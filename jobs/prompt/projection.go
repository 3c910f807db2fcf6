package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
)

const (
	projectionOpen  = "<session_continuation>"
	projectionBytes = 40 << 10
	// markupBytes is kept free for tags, and for the list of what is omitted.
	markupBytes      = 2 << 10
	excerptLineUnits = 2000
	recentMessages   = 16
	// excerptEvents bounds what is read for the cited ranges, and again for the recent messages.
	excerptEvents = 200
)

// Projection returns the message with which a successor starts. earlier already links
// to it, and initiating is the message that it answers. Released clients parse the layout.
func Projection(q database.Reader, earlier *store.Session, initiating api.SessionEvent, c runtools.Continuation) (string, error) {
	origin, err := store.OriginOf(q, earlier.ID)
	if err != nil {
		return "", err
	}
	edge := earlier.ContinuedTo.ContinuationID
	p := projection{q: q, sessionID: earlier.ID, unread: excerptEvents}
	p.add(strings.Join([]string{
		projectionOpen,
		fmt.Sprintf(`<origin session="%s"/>`, origin),
		fmt.Sprintf(`<predecessor session="%s" title="%s" edge="%s"/>`, earlier.ID, attribute(earlier.Title), edge),
		fmt.Sprintf(`<initiating_event id="%s" seq="%d"/>`, initiating.ID, initiating.Seq),
		fmt.Sprintf(`<projection manifest="%s" compiler="projection/1" reason="%s"/>`, edge, c.Reason),
		"You moved here from an earlier session and wrote the handoff below. Answer the message that follows it. " +
			"For anything else that was said, read thread:" + earlier.ID,
		"</session_continuation>",
	}, "\n"))
	p.add(frame("handoff", c.Handoff))
	lines := make([]string, len(c.Sources))
	for i, source := range c.Sources {
		lines[i] = sourceLine(source)
	}
	p.add(frame("sources", strings.Join(lines, "\n")))
	for _, source := range c.Sources {
		if source.SessionID == earlier.ID && source.FromSeq > 0 && err == nil {
			err = p.addExcerpt(source)
		}
	}
	if err == nil {
		err = p.addRecent(initiating.Seq - 1)
	}
	if len(p.omitted) > 0 {
		p.add(frame("omitted", "There was no room for events "+strings.Join(p.omitted, ", ")))
	}
	return strings.Join(p.parts, "\n\n"), err
}

var attribute = strings.NewReplacer(`"`, "&quot;", "<", escapedBracket, ">", `\u003e`, "\n", " ").Replace

func sourceLine(s runtools.Source) string {
	where := fmt.Sprintf("thread:%s seq %d-%d", s.SessionID, s.FromSeq, s.ToSeq)
	switch s.Kind {
	case runtools.SourceResource:
		if where = "resource " + s.URL; s.Version != "" {
			where += " version " + s.Version
		}
		if s.BlockID != "" {
			where += " block " + s.BlockID
		}
	case runtools.SourceMemory:
		where = "memory ~/memory/" + s.Path
	}
	return "- " + strings.Join(strings.Fields(where+" — "+s.Relevance), " ")
}

type projection struct {
	q              database.Reader
	sessionID      string
	parts, omitted []string
	size           int
	unread         int64
}

func (p *projection) add(part string) {
	p.parts = append(p.parts, part)
	p.size += len(part) + 2
}

func (p *projection) room() int { return projectionBytes - markupBytes - p.size }

func (p *projection) omit(from, to int64) {
	p.omitted = append(p.omitted, fmt.Sprintf("%d-%d", from, to))
}

func excerptLine(seq int64, payload api.Payload) string {
	return strings.ReplaceAll(verbs.TranscriptLine(seq, payload, excerptLineUnits), "<", escapedBracket)
}

// addExcerpt adds as much of the start of a range as fits.
func (p *projection) addExcerpt(s runtools.Source) error {
	why := attribute(s.Relevance)
	var lines []string
	room, through := p.room()-len(why), s.FromSeq-1
	for through < s.ToSeq && p.unread > 0 && room > 0 {
		p.unread--
		err := store.EachPayload(p.q, p.sessionID, through, through+1, func(event api.SessionEvent, payload api.Payload) {
			line := excerptLine(event.Seq, payload)
			if room -= len(line) + 1; room >= 0 {
				lines, through = append(lines, line), event.Seq
			}
		})
		if err != nil {
			return err
		}
	}
	if len(lines) > 0 {
		p.add(fmt.Sprintf("<excerpt thread=\"%s\" from_seq=\"%d\" to_seq=\"%d\" why=\"%s\">\n%s\n</excerpt>",
			p.sessionID, s.FromSeq, through, why, strings.Join(lines, "\n")))
	}
	if through < s.ToSeq {
		p.omit(through+1, s.ToSeq)
	}
	return nil
}

// addRecent adds the latest messages through an event that fit.
func (p *projection) addRecent(through int64) error {
	var lines []string
	room, from := p.room(), through
	for seq := through; seq > max(0, through-excerptEvents) && len(lines) < recentMessages && room >= 0; seq-- {
		err := store.EachPayload(p.q, p.sessionID, seq-1, seq, func(_ api.SessionEvent, payload api.Payload) {
			if payload.Type != api.PayloadMessage || payload.Actor == api.ActorSystem {
				return
			}
			line := excerptLine(seq, payload)
			if room -= len(line) + 1; room < 0 {
				p.omit(1, seq)
			} else {
				lines, from = append(lines, line), seq
			}
		})
		if err != nil {
			return err
		}
	}
	if slices.Reverse(lines); len(lines) > 0 {
		p.add(fmt.Sprintf("<recent_exchanges thread=\"%s\" from_seq=\"%d\" to_seq=\"%d\">\n%s\n</recent_exchanges>",
			p.sessionID, from, through, strings.Join(lines, "\n")))
	}
	return nil
}
