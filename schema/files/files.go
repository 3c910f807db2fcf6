// Package files keeps the bytes of memory files and attachments in the
// database, as content-addressed chunks.
//
// Large content is staged in small transactions, so that it never holds up the
// writer, and then kept by one statement in its owner's transaction. Content
// that nobody keeps expires.
//
// Not for import outside this module.
package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
)

const (
	// inlineLimit is the largest content that is stored in its own row.
	inlineLimit = 16 << 10
	chunkSize   = 256 << 10
	// batchSize is how much one staging transaction writes.
	batchSize = 4 * chunkSize
	// StagingTime is how long staged content lasts after its latest bytes.
	StagingTime = time.Hour
)

// ErrExpired means that content was left without an owner for too long.
var ErrExpired = errors.New("the file's bytes have expired; send them again")

// Staged is content that has no owner yet.
type Staged struct {
	ID     int64 // zero for inline content, which is written by Keep
	Size   int64
	inline []byte
}

// Stage stores everything in source.
func Stage(ctx context.Context, db *database.DB, source io.Reader) (Staged, error) {
	var head bytes.Buffer
	if _, err := io.CopyN(&head, source, inlineLimit+1); errors.Is(err, io.EOF) {
		return Staged{Size: int64(head.Len()), inline: head.Bytes()}, nil
	} else if err != nil {
		return Staged{}, err
	}
	source = io.MultiReader(&head, source)

	var staged Staged
	for batch := bytes.NewBuffer(make([]byte, 0, batchSize+bytes.MinRead)); ; batch.Reset() {
		_, readErr := io.CopyN(batch, source, batchSize)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return Staged{}, readErr
		}
		chunks := Split(batch.Bytes())
		err := db.Write(ctx, func(tx *database.Tx) (err error) {
			if staged.ID == 0 {
				if staged, err = Begin(tx); err != nil {
					return err
				}
			}
			return staged.Append(tx, chunks)
		})
		if err != nil || readErr != nil {
			return staged, err
		}
	}
}

// Begin stages empty content, to be filled by Append.
func Begin(tx *database.Tx) (Staged, error) {
	id, err := database.Value[int64](tx, `INSERT INTO contents (size, expires_at) VALUES (0, ?) RETURNING id`,
		tx.Now+StagingTime.Milliseconds())
	return Staged{ID: id}, err
}

// Chunk is a piece of content with its address.
type Chunk struct {
	hash [sha256.Size]byte
	data []byte
}

// Split cuts and hashes data. It is apart from Append to keep that work off the
// writer.
func Split(data []byte) []Chunk {
	var chunks []Chunk
	for len(data) > 0 {
		piece := data[:min(len(data), chunkSize)]
		chunks = append(chunks, Chunk{sha256.Sum256(piece), piece})
		data = data[len(piece):]
	}
	return chunks
}

// Append adds a few MiB of chunks at most, and renews the staging time.
func (s *Staged) Append(tx *database.Tx, chunks []Chunk) error {
	size := s.Size
	for _, chunk := range chunks {
		size += int64(len(chunk.data))
	}
	if err := s.setExpiry(tx, size, tx.Now+StagingTime.Milliseconds()); err != nil {
		return err
	}
	start := s.Size
	for _, chunk := range chunks {
		if err := tx.Exec(`INSERT INTO chunks (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING`, chunk.hash[:], chunk.data); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO content_chunks SELECT ?, ?, id FROM chunks WHERE hash = ?`, s.ID, start, chunk.hash[:]); err != nil {
			return err
		}
		start += int64(len(chunk.data))
	}
	s.Size = size
	return nil
}

// Keep ends the content's expiry and returns its id. The caller stores that id
// in a table whose triggers release it (see released_contents).
func (s Staged) Keep(tx *database.Tx) (int64, error) {
	if s.ID == 0 {
		// go-sqlite3 binds a nil slice as null.
		return database.Value[int64](tx, `INSERT INTO contents (size, inline) VALUES (?, coalesce(?, x'')) RETURNING id`, s.Size, s.inline)
	}
	return s.ID, s.setExpiry(tx, s.Size, nil)
}

// setExpiry refuses expired content even while its row exists, since Sweep may
// have taken some of its chunks.
func (s Staged) setExpiry(tx *database.Tx, size int64, expiresAt any) error {
	changed, err := tx.Change(`UPDATE contents SET size = ?, expires_at = ? WHERE id = ? AND expires_at > ?`, size, expiresAt, s.ID, tx.Now)
	if err == nil && changed == 0 {
		return ErrExpired
	}
	return err
}
