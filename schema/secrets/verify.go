package secrets

import (
	"fmt"

	"github.com/seed-agents/seed-agents/schema/database"
)

// Verify opens every secret, as a server started with key would, and returns how
// many there are. It only reads.
func Verify(q database.Reader, key Key) (int, error) {
	sealing, err := sealingKey(q, key)
	if err != nil {
		return 0, err
	}
	opened, err := database.All(q, func(row database.Row) (struct{}, error) {
		var account, name string
		var sealed []byte
		if err := row.Scan(&account, &name, &sealed); err != nil {
			return struct{}{}, err
		}
		if _, err := sealing.open(account, name, sealed); err != nil {
			return struct{}{}, fmt.Errorf("key %s is this database's, but secret %q of account %s is damaged: %w", sealing.ID, name, account, err)
		}
		return struct{}{}, nil
	}, `SELECT account, name, sealed FROM secrets`)
	return len(opened), err
}
