package actions

import (
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
)

func setSecret(c *call, tx *database.Tx, r *api.SetSecret) (*api.SetSecretResponse, error) {
	secret, err := c.Vault.Set(tx, c.AccountID, r.Name, r.Value, r.Metadata)
	return &api.SetSecretResponse{Secret: secret}, err
}

func listSecrets(c *call, q database.Reader, _ *api.ListSecrets) (*api.ListSecretsResponse, error) {
	list, err := secrets.List(q, c.AccountID)
	return &api.ListSecretsResponse{Secrets: list}, err
}

// deleteSecret does not ask what uses the secret: a leaked one must go at once.
func deleteSecret(c *call, tx *database.Tx, r *api.DeleteSecret) (*api.DeleteSecretResponse, error) {
	if err := deleteIdentity(tx, c.AccountID, r.Name); !errors.Is(err, secrets.ErrNoIdentity) {
		return &api.DeleteSecretResponse{Name: r.Name}, err
	}
	existed, err := secrets.Delete(tx, c.AccountID, r.Name)
	if err == nil && !existed {
		err = secrets.ErrNotFound
	}
	return &api.DeleteSecretResponse{Name: r.Name}, err
}
