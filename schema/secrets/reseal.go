package secrets

import (
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
)

// resealBatch bounds how many secrets are in memory at once.
const resealBatch = 100

type sealedRow struct {
	id            int64
	account, name string
	sealed        []byte
}

func scanSealed(row database.Row) (r sealedRow, err error) {
	err = row.Scan(&r.id, &r.account, &r.name, &r.sealed)
	return r, err
}

// reseal moves every secret from one key to another. It is one transaction, so
// the database always belongs to exactly one key.
func reseal(tx *database.Tx, from, to Key) error {
	for after := int64(0); ; {
		rows, err := database.All(tx, scanSealed,
			`SELECT rowid, account, name, sealed FROM secrets WHERE rowid > ? ORDER BY rowid LIMIT ?`, after, resealBatch)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			value, err := from.open(row.account, row.name, row.sealed)
			if err != nil {
				return fmt.Errorf("the master key was not changed, because secret %q of %s is damaged; "+
					"start with key %s and set or delete that secret: %w", row.name, row.account, from.ID, err)
			}
			if err := tx.Exec(`UPDATE secrets SET key_id = ?, sealed = ? WHERE rowid = ?`, to.ID, to.seal(row.account, row.name, value), row.id); err != nil {
				return err
			}
			after = row.id
		}
	}
}

// Reseal opens a secret that k or a key that it replaced has sealed, and seals it with another key.
func (k Key) Reseal(to Key, account, name string, sealed []byte) ([]byte, error) {
	for _, key := range append([]Key{k}, k.previous...) {
		if value, err := key.open(account, name, sealed); err == nil {
			return to.seal(account, name, value), nil
		}
	}
	return nil, fmt.Errorf("secret %q is damaged; set it again or delete it", name)
}

// Reading returns the vault of a database that is only read.
func Reading(q database.Reader, key Key) (*Vault, error) {
	sealing, err := sealingKey(q, key)
	return &Vault{sealing}, err
}
