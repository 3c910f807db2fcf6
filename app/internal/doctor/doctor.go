// Package doctor examines a server's files, key, replica and sandbox, and says how to mend
// what is wrong. It takes no lock and no lease, and creates no local file, so it
// can run beside the server.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/schema/database"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Note Level = "note" // worth knowing, and no fault
	Fail Level = "FAIL"
)

// Finding is the outcome of one check.
type Finding struct {
	Level   Level
	Subject string
	Text    string
	// Fix says what to do, unless Level is OK.
	Fix string
}

type exam struct {
	*config.Config
	report func(Finding)
	// db is nil unless there is a database that this build can read.
	db database.ReadOnly
}

// Examine reports each finding as it is made, since a replica can be slow to answer.
func Examine(ctx context.Context, c *config.Config, report func(Finding)) {
	e := &exam{Config: c, report: report}
	e.settings()
	e.plugins()
	if e.folder() {
		e.fileModes()
		e.database(ctx)
	}
	if e.db != nil {
		defer func() { _ = e.db.Close() }()
	}
	e.masterKey(ctx)
	e.replica(ctx)
	ExamineSandbox(ctx, c, Note, report)
}

func (e *exam) ok(subject, format string, args ...any) {
	e.report(Finding{Level: OK, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

func (e *exam) note(subject, text, fix string) { e.report(Finding{Note, subject, text, fix}) }

func (e *exam) fail(subject, text, fix string) { e.report(Finding{Fail, subject, text, fix}) }

func (e *exam) settings() {
	const subject = "settings"
	reach := "local"
	if e.Public() {
		reach = "public"
	}
	e.ok(subject, "a %s server on %s port %d, durability %s", reach, e.Hostname, e.Port, e.Durability)
	if e.Hold {
		e.note(subject, "runs are held", "remove --hold to let them go on")
	}
	if len(e.Ignored) > 0 {
		e.note(subject, "these have no meaning in this server: "+strings.Join(e.Ignored, ", "), "remove them")
	}
}
