package display

import (
	"fmt"
	"io"
	"time"
)

// Progress reports a transfer: on a terminal in one line that it rewrites, and
// elsewhere in whole lines. A short transfer prints nothing.
type Progress struct {
	to          io.Writer
	verb        string
	width       int
	every       time.Duration
	done, total int64
	began, last time.Time
	shown       bool
}

// longTransfer is the size from which a transfer is reported however fast it is.
const longTransfer = 16 << 20

// Progress starts the report of a transfer of total bytes. verb is like "Uploaded".
func (p *Printer) Progress(verb string, total int64) *Progress {
	progress := &Progress{to: p.Err, verb: verb, width: Width(p.Err), every: 2 * time.Second, total: total, began: time.Now()}
	if progress.width > 0 {
		progress.every = 200 * time.Millisecond
	}
	if total < longTransfer {
		progress.last = progress.began
	}
	return progress
}

// Add counts bytes of the file with a name.
func (p *Progress) Add(name string, count int64) {
	if p.done += count; time.Since(p.last) < p.every {
		return
	}
	p.last, p.shown = time.Now(), true
	rate := float64(p.done) / max(time.Since(p.began).Seconds(), 0.001)
	line := fmt.Sprintf("%s %s of %s (%d%%, %s/s) %s", p.verb, Bytes(p.done), Bytes(p.total),
		min(100*p.done/max(p.total, 1), 100), Bytes(int64(rate)), Line(name))
	if p.width > 0 {
		_, _ = io.WriteString(p.to, "\r\x1b[K"+cut(line, p.width-1))
	} else {
		_, _ = io.WriteString(p.to, line+"\n")
	}
}

// End clears the line on a terminal.
func (p *Progress) End() {
	if p.shown && p.width > 0 {
		_, _ = io.WriteString(p.to, "\r\x1b[K")
	}
}
