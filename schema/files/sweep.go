package files

import "github.com/seed-agents/seed-agents/schema/database"

// sweepChunks bounds one Sweep to a few MiB of freed pages.
const sweepChunks = 16

// Sweep deletes part of one expired content, and those of its chunks that
// nothing else uses. It reports whether it found any.
func Sweep(tx *database.Tx) (found bool, err error) {
	id, err := database.Value[int64](tx, `SELECT id FROM contents WHERE expires_at <= ? LIMIT 1`, tx.Now)
	if err != nil || id == 0 {
		return false, err
	}
	// From here on nobody can keep it, even if the clock steps back.
	if err := tx.Exec(discardWhere+`id = ?`, id); err != nil {
		return false, err
	}
	chunkIDs, err := database.All(tx, database.ScanValue[int64], `
		DELETE FROM content_chunks WHERE content_id = ?1
			AND start IN (SELECT start FROM content_chunks WHERE content_id = ?1 LIMIT ?2)
		RETURNING chunk_id`, id, sweepChunks)
	if err != nil {
		return false, err
	}
	for _, chunkID := range chunkIDs {
		if err := dropIfUnused(tx, chunkID); err != nil {
			return false, err
		}
	}
	if len(chunkIDs) < sweepChunks {
		err = tx.Exec(`DELETE FROM contents WHERE id = ?`, id)
	}
	return true, err
}

// DiscardInterrupted frees what an earlier process staged for writes that it
// never finished. Uploads stay. Call it before anything is staged.
func DiscardInterrupted(tx *database.Tx) error {
	return tx.Exec(discardWhere + isStaged + ` AND id NOT IN (SELECT content_id FROM uploads)`)
}
