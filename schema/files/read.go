package files

import (
	"context"
	"io"

	"github.com/seed-agents/seed-agents/schema/database"
)

// Content is stored content, ready to be read outside the snapshot that found it.
type Content struct {
	Size   int64
	id     int64
	inline []byte
}

// Of returns data as content that is not stored.
func Of(data []byte) Content { return Content{Size: int64(len(data)), inline: data} }

// Find looks up content by the id that Keep returned, or that Staged holds.
func Find(q database.Reader, id int64) (Content, error) {
	return database.One(q, func(row database.Row) (Content, error) {
		content := Content{id: id}
		err := row.Scan(&content.Size, &content.inline)
		return content, err
	}, ErrExpired, `SELECT size, inline FROM contents WHERE id = ?`, id)
}

// ReadAll reads the whole content within q's snapshot, so it is for a few MiB.
func (c Content) ReadAll(q database.Reader) ([]byte, error) {
	data := make([]byte, c.Size)
	_, err := io.ReadFull(c.reader(0, func(fn func(database.Reader) error) error { return fn(q) }), data)
	return data, err
}

// ReadStart returns up to limit of the first bytes, from one snapshot.
func (c Content) ReadStart(q database.Reader, limit int64) ([]byte, error) {
	c.Size = min(c.Size, limit)
	return c.ReadAll(q)
}

// Bytes reads up to length bytes from offset.
func (c Content) Bytes(ctx context.Context, db *database.DB, offset, length int64) ([]byte, error) {
	data := make([]byte, max(0, min(length, c.Size-offset)))
	_, err := io.ReadFull(c.Reader(ctx, db, offset), data)
	return data, err
}

// Reader streams the content from offset, with one short snapshot per chunk.
func (c Content) Reader(ctx context.Context, db *database.DB, offset int64) io.Reader {
	return c.reader(offset, func(fn func(database.Reader) error) error { return db.Read(ctx, fn) })
}

func (c Content) reader(offset int64, snapshot func(func(database.Reader) error) error) io.Reader {
	r := &reader{snapshot: snapshot, content: c, offset: offset}
	if offset < int64(len(c.inline)) {
		r.buffered = c.inline[offset:]
	}
	return r
}

type reader struct {
	snapshot func(func(database.Reader) error) error
	content  Content
	offset   int64
	buffered []byte
}

func (r *reader) Read(p []byte) (int, error) {
	if r.offset >= r.content.Size {
		return 0, io.EOF
	}
	if len(r.buffered) == 0 {
		if err := r.snapshot(r.loadChunk); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.buffered)
	r.buffered = r.buffered[n:]
	r.offset += int64(n)
	return n, nil
}

func (r *reader) loadChunk(q database.Reader) (err error) {
	r.buffered, err = database.One(q, func(row database.Row) ([]byte, error) {
		var start int64
		var data []byte
		if err := row.Scan(&start, &data); err != nil {
			return nil, err
		}
		if r.offset-start >= int64(len(data)) {
			return nil, ErrExpired
		}
		return data[r.offset-start:], nil
	}, ErrExpired, `
		SELECT start, data FROM content_chunks JOIN chunks ON chunks.id = chunk_id
		WHERE content_id = ? AND start <= ? ORDER BY start DESC LIMIT 1`, r.content.id, r.offset)
	return err
}
