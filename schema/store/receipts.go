package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
)

// Receipt is the first result of a write, kept to answer its repeats.
type Receipt struct {
	Response []byte
	// RunID names the run whose end the request waits for, if any.
	RunID string
	// Fingerprint tells a repeat from another request under the same id.
	Fingerprint []byte
	CreatedAt   int64
}

// RequestID is an id that a client chose for one write.
type RequestID struct{ Account, Action, ID string }

func scanReceipt(row database.Row) (*Receipt, error) {
	var r Receipt
	return &r, row.Scan(&r.Response, &r.RunID, &r.Fingerprint, &r.CreatedAt)
}

// ReceiptByID returns the receipt of the write with an id, or nil.
func ReceiptByID(q database.Reader, id RequestID) (*Receipt, error) {
	return database.One(q, scanReceipt, nil,
		`SELECT response, run_id, fingerprint, created_at FROM idempotency WHERE account = ? AND action = ? AND id = ?`, id.Account, id.Action, id.ID)
}

// KeepReceiptByID stores the receipt of the write with an id.
func KeepReceiptByID(tx *database.Tx, id RequestID, r Receipt) error {
	return tx.Exec(`INSERT OR REPLACE INTO idempotency VALUES (?, ?, ?, ?, ?, ?, ?)`,
		id.Account, id.Action, id.ID, r.Fingerprint, r.RunID, tx.Now, r.Response)
}

// DropReceiptByID frees an id for another write.
func DropReceiptByID(tx *database.Tx, id RequestID) error {
	return tx.Exec(`DELETE FROM idempotency WHERE account = ? AND action = ? AND id = ?`, id.Account, id.Action, id.ID)
}

// ReceiptBySignature returns the receipt of the write with a signature, or nil.
func ReceiptBySignature(q database.Reader, signedAt int64, signature []byte) (*Receipt, error) {
	return database.One(q, scanReceipt, nil,
		`SELECT response, run_id, NULL, signed_at FROM replays WHERE signed_at = ? AND signature = ?`, signedAt, signature)
}

// KeepReceiptBySignature stores the receipt of a signed write.
func KeepReceiptBySignature(tx *database.Tx, signedAt int64, signature []byte, r Receipt) error {
	return tx.Exec(`INSERT INTO replays VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`, signedAt, signature, r.RunID, r.Response)
}

// DropReplays deletes up to limit receipts of writes signed before a time.
func DropReplays(tx *database.Tx, before int64, limit int) (int64, error) {
	return tx.Change(`DELETE FROM replays WHERE rowid IN (SELECT rowid FROM replays WHERE signed_at < ? LIMIT ?)`, before, limit)
}

// DropRequestIDs deletes up to limit receipts of ids first used before a time.
func DropRequestIDs(tx *database.Tx, before int64, limit int) (int64, error) {
	return tx.Change(`DELETE FROM idempotency WHERE rowid IN (SELECT rowid FROM idempotency WHERE created_at < ? LIMIT ?)`, before, limit)
}
