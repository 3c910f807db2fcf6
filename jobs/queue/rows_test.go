package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/seed-agents/seed-agents/schema/database"
)

// errFinished keeps the bench from finishing a job again.
var errFinished = errors.New("finished already")

// wantAlike compares the two jobs in every column but id, and their times by form alone.
// River's nonce only tells its own insert from a unique job's twin.
func (b *bench) wantAlike() {
	b.t.Helper()
	values, err := database.Get(b.t.Context(), b.DB, func(q database.Reader) ([]string, error) {
		return database.All(q, database.ScanValue[string], `
			SELECT CASE WHEN type = 'timestamp' THEN name || ' GLOB ''????-??-?? ??:??:??.???'''
				WHEN name IN ('args', 'metadata', 'tags') THEN 'typeof(' || name || ') || json_remove(' || name || ', ''$."river:unique_nonce"'')'
				ELSE name END
			FROM pragma_table_info('river_job') WHERE name != 'id'`)
	})
	check(b.t, err)
	for _, value := range values {
		b.wantValue(fmt.Sprintf(`SELECT count(DISTINCT quote(%s)) || ' of ' || count(*) FROM river_job`, value), "1 of 2")
	}
	if !strings.Contains(strings.Join(values, " "), "finalized_at GLOB") {
		b.t.Errorf("the times were not among %q", values)
	}
}

func TestOurStatementsLeaveTheRowsThatRiversDo(t *testing.T) {
	byRiver := make(chan error, 1)
	b := newBench(t, openDB(t), func(ctx context.Context, job *Job[task]) error {
		if job.row.ID == 1 {
			return nil
		}
		byRiver <- job.Write(ctx, func(tx *database.Tx) error {
			_, err := river.JobCompleteTx[*riversqlite.Driver, *sql.Tx](ctx, tx.SQL(), job.row)
			return err
		})
		job.finished = true
		return errFinished
	})
	b.add(`"é"`)
	b.write(func(tx *database.Tx) error {
		_, err := b.client.InsertTx(t.Context(), tx.SQL(), task{`"é"`}, &river.InsertOpts{Queue: "tasks"})
		return err
	})
	b.wantAlike()
	b.start().want(`"é"`)
	check(t, receive(t, byRiver))
	b.wantValue(`SELECT count(*) FROM river_job WHERE state = 'completed'`, "2")
	b.wantAlike()
}

func TestAJobIsCompletedOnlyOnce(t *testing.T) {
	again := make(chan error, 1)
	b := newBench(t, openDB(t), func(ctx context.Context, job *Job[task]) error {
		if err := job.Finish(ctx, func(*database.Tx) error { return nil }); err != nil {
			return err
		}
		again <- job.Write(ctx, func(tx *database.Tx) error { return completeJob(tx, job.row.ID) })
		return errFinished
	})
	b.exec(`CREATE TABLE rewrites (id);
		CREATE TRIGGER rewritten AFTER UPDATE ON river_job WHEN old.state = 'completed' BEGIN INSERT INTO rewrites VALUES (old.id); END`)
	b.start().add("once")
	if receive(t, again) == nil {
		t.Error("a second completion was accepted")
	}
	b.stop() // waits for River's completer
	b.wantValue(`SELECT count(*) FROM rewrites`, "0")
}
