package queue

import (
	"encoding/json"
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
)

// Every step of every turn inserts a job and completes one, on the single writer. These
// statements leave the rows that River's would, without returning and decoding them.

func insertJob(tx *database.Tx, args Args) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return fmt.Errorf("encode a %s job: %w", args.Kind(), err)
	}
	return tx.Exec(`
		INSERT INTO river_job (kind, queue, args, max_attempts, created_at, scheduled_at)
		VALUES (?, ?, jsonb(?), ?, datetime('now', 'subsec'), datetime('now', 'subsec'))`,
		args.Kind(), args.Queue(), string(encoded), maxAttempts)
}

func completeJob(tx *database.Tx, id int64) error {
	changed, err := tx.Change(`
		UPDATE river_job SET state = 'completed', finalized_at = datetime('now', 'subsec')
		WHERE id = ? AND state = 'running'`, id)
	if err == nil && changed == 0 {
		return fmt.Errorf("job %d is not running", id)
	}
	return err
}
