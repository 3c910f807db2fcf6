// Package secrets keeps accounts' secrets, sealed with AES-GCM under a master
// key that is never in the database.
//
// Not for import outside this module.
package secrets

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// ErrNotFound means that the account has no secret of that name.
var ErrNotFound = api.Errorf(http.StatusNotFound, "Secret not found")

// Vault seals and opens secrets.
type Vault struct{ key Key }

// KeyID returns the id of the key that the database belongs to, or "" before it
// has one.
func KeyID(q database.Reader) (string, error) {
	return database.Value[string](q, `SELECT value FROM meta WHERE key = 'master_key_id'`)
}

// CheckKey fails unless the database belongs to key, to one that key replaced,
// or to none yet.
func CheckKey(q database.Reader, key Key) error {
	_, err := sealingKey(q, key)
	return err
}

func sealingKey(q database.Reader, key Key) (Key, error) {
	id, err := KeyID(q)
	if err != nil || id == "" {
		return key, err
	}
	sealing, found := key.withID(id)
	if !found {
		return Key{}, fmt.Errorf("wrong master key: this database's secrets are sealed with key %s, and the key given is %s; "+
			"if that one has replaced it, add the old key to SEED_AGENTS_PREVIOUS_MASTER_KEYS", id, key.ID)
	}
	return sealing, nil
}

// Open returns the vault for key. A database without a key takes this one, and
// one that belongs to a key it replaced is sealed again.
func Open(tx *database.Tx, key Key) (*Vault, error) {
	sealing, err := sealingKey(tx, key)
	if err == nil && sealing.ID != key.ID {
		err = reseal(tx, sealing, key)
	}
	if err != nil {
		return nil, err
	}
	return &Vault{key}, tx.Exec(`INSERT INTO meta VALUES ('master_key_id', ?1) ON CONFLICT DO UPDATE SET value = ?1 WHERE value != ?1`, key.ID)
}

// Set creates or replaces a secret.
func (v *Vault) Set(tx *database.Tx, account, name string, value []byte, metadata dagcbor.Raw) (api.RedactedSecret, error) {
	secret := api.RedactedSecret{Name: name, HasValue: true, Metadata: metadata, UpdatedAt: tx.Now}
	err := tx.QueryRow(`
		INSERT INTO secrets VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)
		ON CONFLICT DO UPDATE SET key_id = ?4, sealed = ?5, metadata = ?6, updated_at = ?7
		RETURNING id, created_at`,
		account, name, store.NewID(), v.key.ID, v.key.seal(account, name, value), []byte(metadata), tx.Now).
		Scan(&secret.ID, &secret.CreatedAt)
	return secret, err
}

// Get returns a secret's value. It does not find a signing identity, whose seed
// must not leave the server as some provider's API key.
func (v *Vault) Get(q database.Reader, account, name string) ([]byte, error) {
	value, isIdentity, err := v.open(q, account, name)
	if isIdentity {
		return nil, ErrNotFound
	}
	return value, err
}

func (v *Vault) open(q database.Reader, account, name string) (value []byte, isIdentity bool, _ error) {
	var metadata []byte
	sealed, err := database.One(q, func(row database.Row) (sealed []byte, err error) {
		err = row.Scan(&sealed, &metadata)
		return sealed, err
	}, ErrNotFound, `SELECT sealed, metadata FROM secrets WHERE account = ? AND name = ?`, account, name)
	if err != nil {
		return nil, false, err
	}
	if value, err = v.key.open(account, name, sealed); err != nil {
		return nil, false, fmt.Errorf("open secret %q: %w", name, err)
	}
	return value, metadataOf(metadata).isIdentity(), nil
}

// Delete removes a secret, and reports whether there was one. It leaves a signing
// identity, which cannot be replaced, to DeleteIdentity.
func Delete(tx *database.Tx, account, name string) (bool, error) {
	if _, err := Identity(tx, account, name); !errors.Is(err, ErrNoIdentity) {
		return false, err
	}
	deleted, err := tx.Change(`DELETE FROM secrets WHERE account = ? AND name = ?`, account, name)
	return deleted > 0, err
}

// List describes account's secrets, by name.
func List(q database.Reader, account string) ([]api.RedactedSecret, error) {
	return database.All(q, func(row database.Row) (api.RedactedSecret, error) {
		secret := api.RedactedSecret{HasValue: true}
		err := row.Scan(&secret.ID, &secret.Name, (*[]byte)(&secret.Metadata), &secret.CreatedAt, &secret.UpdatedAt)
		return secret, err
	}, `SELECT id, name, metadata, created_at, updated_at FROM secrets WHERE account = ? ORDER BY name`, account)
}

// Count counts account's secrets.
func Count(q database.Reader, account string) (int, error) {
	return database.Value[int](q, `SELECT count(*) FROM secrets WHERE account = ?`, account)
}
