package database

import (
	"context"
	"errors"
	"time"
)

// groupTime bounds how long a group keeps taking in writes, and so how long its
// first write waits for the others.
const groupTime = 10 * time.Millisecond

// ErrClosed is returned by Write after Close.
var ErrClosed = errors.New("the database is closed")

type writeRequest struct {
	fn   func(*Tx) error
	err  error
	done chan struct{}
}

// Write runs fn in a transaction and returns once it is on disk. If fn fails,
// nothing it did remains. Waiting writes share one commit, a savepoint each, so
// fn must be quick and must not wait on anything.
//
// ctx only limits the wait for a turn: a write that has begun is seen through.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request := &writeRequest{fn: fn, done: make(chan struct{})}
	select {
	case db.requests <- request:
		<-request.done
		return request.err
	case <-db.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WriteFailure returns the storage failure that ended the latest write, if any.
func (db *DB) WriteFailure() error {
	if failure := db.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (db *DB) writeLoop() {
	defer close(db.stopped)
	for {
		select {
		case first := <-db.requests:
			group, err := db.writeGroup(first)
			if IsStorageFailure(err) {
				db.failure.Store(&err)
			}
			for _, request := range group {
				// Even a refusal is void: it may rest on a write that is now undone.
				if err != nil {
					request.err = err
				}
				close(request.done)
			}
		case <-db.closing:
			return
		}
	}
}

// writeGroup commits first together with the writes that are waiting behind it.
func (db *DB) writeGroup(first *writeRequest) ([]*writeRequest, error) {
	group := []*writeRequest{first}
	sqlTx, err := db.writer.Begin()
	if err != nil {
		return group, err
	}
	tx := &Tx{db: db, sql: sqlTx}
	db.grouping.Store(true)
	began, written := time.Now(), false
	for request := first; request != nil; {
		tx.Now = time.Now().UnixMilli()
		if request.err, err = tx.Attempt(func() error { return request.fn(tx) }); err != nil {
			db.grouping.Store(false)
			_ = sqlTx.Rollback() // fails when SQLite has already rolled back
			return group, err
		}
		written = written || request.err == nil
		if request = db.nextWaiting(began); request != nil {
			group = append(group, request)
		}
	}
	if db.grouping.Store(false); !written {
		return group, sqlTx.Rollback()
	}
	return group, db.commit(tx)
}

// vetoStrayCommit is SQLite's commit hook. A full disk can make SQLite roll back a
// whole transaction, after which each further statement would commit by itself.
func (db *DB) vetoStrayCommit() int {
	if db.grouping.Load() {
		return 1
	}
	return 0
}

func (db *DB) nextWaiting(began time.Time) *writeRequest {
	if time.Since(began) > groupTime {
		return nil
	}
	select {
	case request := <-db.requests:
		return request
	default:
		return nil
	}
}

func (db *DB) commit(tx *Tx) error {
	db.committing.Lock()
	defer db.committing.Unlock()
	if err := tx.sql.Commit(); err != nil {
		return err
	}
	db.failure.Store(nil)
	db.OnCommit()
	for _, hook := range tx.hooks {
		hook()
	}
	return nil
}
