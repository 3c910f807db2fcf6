package store

import (
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Provider is a stored model provider.
type Provider struct {
	ID        string
	Name      string
	Config    api.ModelProviderConfig
	CreatedAt int64
	UpdatedAt int64
}

const providerColumns = `id, name, config, created_at, updated_at`

func scanProvider(row database.Row) (p Provider, err error) {
	err = row.Scan(&p.ID, &p.Name, encoded{&p.Config}, &p.CreatedAt, &p.UpdatedAt)
	return p, err
}

// GetProvider reads one of account's providers.
func GetProvider(q database.Reader, account, name string) (Provider, error) {
	return database.One(q, scanProvider, ErrNoProvider, `SELECT `+providerColumns+` FROM providers WHERE account = ? AND name = ?`, account, name)
}

// ListProviders lists account's providers, the latest updated first.
func ListProviders(q database.Reader, account string) ([]Provider, error) {
	return database.All(q, scanProvider, `SELECT `+providerColumns+` FROM providers WHERE account = ? ORDER BY updated_at DESC, id DESC`, account)
}

// SetProvider creates or replaces the provider with a name.
func SetProvider(tx *database.Tx, account, name string, config api.ModelProviderConfig) (Provider, error) {
	return scanProvider(tx.QueryRow(`
		INSERT INTO providers VALUES (?1, ?2, ?3, ?4, ?5, ?5)
		ON CONFLICT DO UPDATE SET config = ?4, updated_at = ?5
		RETURNING `+providerColumns, account, name, NewID(), encoded{config}, tx.Now))
}

// DeleteProvider removes a provider and returns it.
func DeleteProvider(tx *database.Tx, account, name string) (Provider, error) {
	return database.One(tx, scanProvider, ErrNoProvider,
		`DELETE FROM providers WHERE account = ? AND name = ? RETURNING `+providerColumns, account, name)
}

// SecretNames lists the secrets that the provider refers to.
func (p Provider) SecretNames() []string {
	var names []string
	for _, name := range []string{p.Config.SecretRefs.APIKey, p.Config.SecretRefs.OAuth} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Redacted is the provider as clients see it.
func (p Provider) Redacted() api.RedactedModelProvider {
	return api.RedactedModelProvider{
		ID: p.ID, Name: p.Name, Type: p.Config.Type, HasSecrets: len(p.SecretNames()) > 0,
		CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
	}
}
