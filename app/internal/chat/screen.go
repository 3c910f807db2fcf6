package chat

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/seed-agents/seed-agents/app/internal/display"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

const (
	dim, bold, red, plain = "\x1b[2m", "\x1b[1m", "\x1b[31m", "\x1b[0m"
	eraseLine             = "\r\x1b[K"

	toolLineLength = 160
)

// A Screen writes the agent's words to one stream and everything else to another,
// so that a pipe gets the answers alone. It is safe for concurrent use.
type Screen struct {
	answers, notes  io.Writer
	animate, colour bool

	mu sync.Mutex
	// shown is the answer in progress as far as it is printed, and received as far
	// as this connection has brought it. A new connection starts the answer again.
	shown, received string
	// midLine says that the cursor stands after streamed text, and waiting that it
	// stands after a placeholder.
	midLine, waiting bool
}

// NewScreen returns a screen that uses colour only on a terminal.
func NewScreen(answers, notes *os.File) *Screen {
	capable := isTerminal(notes) && os.Getenv("TERM") != "dumb"
	return &Screen{answers: answers, notes: notes, animate: capable && isTerminal(answers), colour: capable && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Note prints a quiet line.
func (s *Screen) Note(format string, args ...any) { s.print(dim, fmt.Sprintf(format, args...)) }

// Heading prints a line that stands out.
func (s *Screen) Heading(format string, args ...any) { s.print(bold, fmt.Sprintf(format, args...)) }

// Problem prints an error.
func (s *Screen) Problem(err error) { s.print(red, "error: "+err.Error()) }

func (s *Screen) print(style, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.printLocked(style, text)
}

func (s *Screen) printLocked(style, text string) {
	s.clearLocked()
	if s.midLine {
		s.midLine = false
		write(s.notes, "\n")
	}
	write(s.notes, s.styled(style, text)+"\n")
}

func (s *Screen) styled(style, text string) string {
	if text = display.Text(text); s.colour {
		return style + text + plain
	}
	return text
}

// write has nowhere to report that the screen is gone.
func write(to io.Writer, text string) { _, _ = io.WriteString(to, text) }

// thinking shows a placeholder until the next output.
func (s *Screen) thinking() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.animate && !s.waiting && !s.midLine {
		s.waiting = true
		write(s.notes, s.styled(dim, "…"))
	}
}

func (s *Screen) clearLocked() {
	if s.waiting {
		s.waiting = false
		write(s.notes, eraseLine)
	}
}

// Finish ends whatever is in progress, and leaves the cursor on a clean line.
func (s *Screen) Finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishLocked()
}

func (s *Screen) finishLocked() {
	s.clearLocked()
	if s.midLine || s.shown != "" && !s.animate && !strings.HasSuffix(s.shown, "\n") {
		write(s.answers, "\n")
	}
	s.shown, s.received, s.midLine = "", "", false
}

// rewind says that the answer in progress will arrive again from its start.
func (s *Screen) rewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = ""
}

func (s *Screen) delta(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = strings.TrimLeftFunc(s.received+text, unicode.IsSpace)
	if !strings.HasPrefix(s.shown, s.received) {
		s.extendLocked(s.received)
	}
}

// answer completes the answer in progress with its stored text.
func (s *Screen) answer(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text = strings.TrimSpace(text); text != strings.TrimSpace(s.shown) {
		s.extendLocked(text)
	}
	s.finishLocked()
}

// extendLocked prints what text adds to what is shown. A model that was cut off
// and asked again may answer differently, and then text is printed whole.
func (s *Screen) extendLocked(text string) {
	rest, continues := strings.CutPrefix(text, s.shown)
	if !continues {
		received := s.received
		s.finishLocked()
		s.received = received
		s.printLocked(dim, "(that answer was cut off, and this one replaces it)")
	}
	s.clearLocked()
	write(s.answers, display.Text(rest))
	s.shown, s.midLine = text, text != "" && !strings.HasSuffix(text, "\n")
}

// tool prints a tool's call or result on one line.
func (s *Screen) tool(p api.Payload) {
	var line string
	switch {
	case p.Type == api.PayloadToolCall:
		line = "→ " + p.Name + " " + gist(p.Input, "address", "title", "brief")
	case p.Type == api.PayloadToolResult && p.Error != "":
		line = "✗ " + p.Error
	case p.Type == api.PayloadToolResult:
		line = "✓ " + cmp.Or(gist(p.Output, "summary"), p.Name)
	default:
		return
	}
	s.Finish()
	s.Note("  %s", cliptext.Headline(line, toolLineLength))
	s.thinking()
}

// gist is the text of the first telling field that value has, or else all of it as JSON.
func gist(value dagcbor.Raw, telling ...string) string {
	var fields map[string]dagcbor.Raw
	_ = dagcbor.Unmarshal(value, &fields) // another kind of value has no fields
	for _, field := range telling {
		var text string
		if dagcbor.Unmarshal(fields[field], &text) == nil && text != "" {
			return text
		}
	}
	if len(value) == 0 {
		return ""
	}
	encoded, _ := value.MarshalJSON() // what cannot be shown is left out
	return string(encoded)
}
