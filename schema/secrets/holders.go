package secrets

import (
	"slices"

	"github.com/seed-agents/seed-agents/schema/database"
)

// Holders returns the name of an account's signing identity, and those who have its key under that name.
// A secret's name and metadata prove nothing, since anyone can set them.
func (v *Vault) Holders(q database.Reader, accountID string) (name string, holders []string, err error) {
	name = identityName(accountID)
	holders, err = database.All(q, database.ScanValue[string], `SELECT account FROM secrets WHERE name = ? ORDER BY id LIMIT 64`, name)
	return name, slices.DeleteFunc(holders, func(holder string) bool {
		key, err := v.SigningKey(q, holder, name)
		return err != nil || key.String() != accountID
	}), err
}

func identityName(accountID string) string {
	return "hm-account-" + accountID[:min(len(accountID), 16)]
}
