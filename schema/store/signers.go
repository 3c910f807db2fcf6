package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// SignerRevoked is the notice that Signer may no longer act for Account.
type SignerRevoked struct{ Account, Signer string }

const signerColumns = `signer, capability, role, label, issued_at, created_at, revoked_at`

func scanSigner(row database.Row) (s api.SignerInfo, err error) {
	err = row.Scan(&s.SignerID, &s.Capability, &s.Role, &s.Label, &s.IssuedAt, &s.CreatedAt, &s.RevokedAt)
	return s, err
}

// ErrNoSigner means that a key has never acted for the account nor been revoked.
var ErrNoSigner = api.Errorf(http.StatusNotFound, "Signer not found")

// GetSigner reads one of account's signers, revoked or not.
func GetSigner(q database.Reader, account, signer string) (api.SignerInfo, error) {
	return database.One(q, scanSigner, ErrNoSigner, `SELECT `+signerColumns+` FROM signers WHERE account = ? AND signer = ?`, account, signer)
}

// ListSigners lists account's signers, revoked or not, the newest first.
func ListSigners(q database.Reader, account string) ([]api.SignerInfo, error) {
	return database.All(q, scanSigner, `SELECT `+signerColumns+` FROM signers WHERE account = ? ORDER BY created_at DESC, signer`, account)
}

// CountSigners counts account's signers that may act, and all of them.
func CountSigners(q database.Reader, account string) (active, all int, err error) {
	err = q.QueryRow(`SELECT count(*) FILTER (WHERE revoked_at = 0), count(*) FROM signers WHERE account = ?`, account).Scan(&active, &all)
	return active, all, err
}

// SaveSigner lets a key act for account.
func SaveSigner(tx *database.Tx, account string, s api.SignerInfo) error {
	return tx.Exec(`INSERT OR REPLACE INTO signers VALUES (?, ?, ?, ?, ?, ?, ?, 0)`,
		account, s.SignerID, s.Capability, s.Role, s.Label, s.IssuedAt, tx.Now)
}

// RevokeSigner stops a key, known or not, from acting for account.
func RevokeSigner(tx *database.Tx, account, signer string) (api.SignerInfo, error) {
	tx.Announce(SignerRevoked{account, signer})
	return scanSigner(tx.QueryRow(`
		INSERT INTO signers VALUES (?1, ?2, '', '', '', 0, ?3, ?3)
		ON CONFLICT DO UPDATE SET revoked_at = max(revoked_at, ?3)
		RETURNING `+signerColumns, account, signer, tx.Now))
}
