package files

import (
	"crypto/sha256"
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
)

// chunk is a piece of content with its address.
type chunk struct {
	hash [sha256.Size]byte
	data []byte
}

// split is apart from addChunks to keep the hashing off the writer.
func split(data []byte) []chunk {
	var chunks []chunk
	for piece := range slices.Chunk(data, chunkSize) {
		chunks = append(chunks, chunk{sha256.Sum256(piece), piece})
	}
	return chunks
}

func addChunks(tx *database.Tx, contentID, start int64, chunks []chunk) error {
	for _, chunk := range chunks {
		if err := tx.Exec(`INSERT INTO chunks (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING`, chunk.hash[:], chunk.data); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO content_chunks SELECT ?, ?, id FROM chunks WHERE hash = ?`, contentID, start, chunk.hash[:]); err != nil {
			return err
		}
		start += int64(len(chunk.data))
	}
	return nil
}

// addTail appends a few bytes. It joins them to a short last chunk, so that the
// number of rows follows a content's size however finely it is sent.
func addTail(tx *database.Tx, contentID, end int64, data []byte) error {
	lastID, err := database.Value[int64](tx, `
		DELETE FROM content_chunks WHERE content_id = ?1 AND start > ?2
			AND start = (SELECT max(start) FROM content_chunks WHERE content_id = ?1)
		RETURNING chunk_id`, contentID, end-inlineLimit)
	if err != nil {
		return err
	}
	last, err := database.Value[[]byte](tx, `SELECT data FROM chunks WHERE id = ?`, lastID)
	if err != nil {
		return err
	}
	if err := dropIfUnused(tx, lastID); err != nil {
		return err
	}
	return addChunks(tx, contentID, end-int64(len(last)), split(append(last, data...)))
}

func dropIfUnused(tx *database.Tx, chunkID int64) error {
	return tx.Exec(`DELETE FROM chunks WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM content_chunks WHERE chunk_id = ?1)`, chunkID)
}

// Write stages data within a transaction, so it is for a MiB or so.
func Write(tx *database.Tx, account string, data []byte) (Staged, error) {
	if len(data) <= inlineLimit {
		return Staged{Size: int64(len(data)), inline: data}, nil
	}
	staged, err := Begin(tx, account)
	if err == nil {
		err = staged.resize(tx, int64(len(data)))
	}
	if err != nil {
		return Staged{}, err
	}
	return staged, addChunks(tx, staged.ID, 0, split(data))
}

// Enclose stages c between two short texts, sharing its chunks.
func (c Content) Enclose(tx *database.Tx, account string, before, after []byte) (Staged, error) {
	middle, err := c.Share(tx, account)
	if err != nil {
		return Staged{}, err
	}
	whole, err := Begin(tx, account)
	for _, part := range []Staged{{Size: int64(len(before)), inline: before}, middle, {Size: int64(len(after)), inline: after}} {
		if err == nil {
			err = whole.Extend(tx, Quota{}, part)
		}
	}
	return whole, err
}

// KeepUncounted is Keep for content that counts against no quota.
func (s Staged) KeepUncounted(tx *database.Tx) (int64, error) {
	id, err := s.Keep(tx, Quota{})
	if err != nil {
		return 0, err
	}
	return id, tx.Exec(`UPDATE contents SET account = NULL WHERE id = ?`, id)
}
