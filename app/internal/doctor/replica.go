package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/seed-agents/seed-agents/schema/replica"
)

const replicaTimeout = time.Minute

func (e *exam) replica(ctx context.Context) {
	const subject = "replica"
	if e.Replica.URL == "" {
		e.note(subject, "there is no replica, so losing this disk loses everything", "set --replica-url")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	info, err := replica.Inspect(ctx, e.Replica)
	if err != nil {
		e.fail(subject, err.Error(), "check the URL, that its bucket or folder exists, and AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
		return
	}
	e.ok(subject, "%s holds %s in %s", e.Replica, humanize.Bytes(uint64(info.Size)), english.Plural(info.Files, "file", ""))
	if info.Writes != nil {
		e.fail("replica writes", info.Writes.Error(), "use a store with conditional writes, and keys that may put and delete objects under the prefix")
	} else {
		e.ok("replica writes", "the store takes writes and deletes, and honours conditional writes")
	}
	if info.Holder == "" {
		e.ok("lease", "free, so no server is replicating now")
	} else {
		e.ok("lease", "held by %s until %s; any other server would be a standby", info.Holder, stamp(info.LeaseExpiry))
	}
	e.restoreRange(info)
	if e.db == nil {
		return
	}
	switch err := info.Admits(ctx, e.db); {
	case errors.Is(err, replica.ErrUnrelated), errors.Is(err, replica.ErrRewound):
		e.fail("history", err.Error(), "choose an unused prefix in --replica-url, or take the replica's data with `seed-agents restore --force`")
	case err != nil:
		e.fail("history", err.Error(), "run this again, and check the disk if it persists")
	default:
		e.ok("history", "the database may be used with this replica")
	}
}

func (e *exam) restoreRange(info replica.Info) {
	const subject = "restore range"
	switch {
	case info.Damage != nil:
		e.fail(subject, info.Damage.Error(),
			"if the local database is good, restart on an unused prefix; otherwise `seed-agents restore --at` a time before the damage")
	case info.Unused:
		e.note(subject, "nothing has been uploaded yet", "start the server; if you expected a backup here, check the prefix first")
	default:
		e.ok(subject, "can be restored to %s (%s) and back to %s", stamp(info.Latest), humanize.Time(info.Latest), stamp(info.Earliest))
	}
}

// stamp keeps the milliseconds, so that --at accepts either end of a range.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
