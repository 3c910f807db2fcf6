package execute

import (
	"sync"
	"time"
	"unicode/utf8"
)

const (
	tailCharacters = 2000
	tailInterval   = 250 * time.Millisecond
)

// tail shows the end of a command's output as it grows, at most every tailInterval.
type tail struct {
	show func(text string)

	mu      sync.Mutex
	text    string
	shownAt time.Time
	pending *time.Timer
	stopped bool
}

func newTail(show func(string)) *tail { return &tail{show: show} }

func (t *tail) write(more string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = lastCharacters(t.text+lastCharacters(more, tailCharacters), tailCharacters)
	if t.pending == nil {
		t.pending = time.AfterFunc(time.Until(t.shownAt.Add(tailInterval)), t.flush)
	}
}

func (t *tail) flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		t.show(t.text)
		t.shownAt, t.pending = time.Now(), nil
	}
}

// stop makes sure that nothing is shown after the call's result.
func (t *tail) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
}

func lastCharacters(text string, count int) string {
	start := len(text)
	for ; start > 0 && count > 0; count-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}
