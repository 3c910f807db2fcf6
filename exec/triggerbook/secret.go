package triggerbook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
)

// Webhooks' secrets are derived from one sealed key, which belongs to no account. So a
// writer can be shown a secret again, and a trigger's row holds nothing that opens it.
const (
	keyAccount = ""
	keyName    = "webhooks"
	// SecretLength is that of a webhook's secret, as text.
	SecretLength = 43
)

func (b *Book) newSecret(tx *database.Tx, t *store.Trigger) error {
	_, err := b.Vault.Get(tx, keyAccount, keyName)
	if errors.Is(err, secrets.ErrNotFound) {
		_, err = b.Vault.Set(tx, keyAccount, keyName, []byte(rand.Text()+rand.Text()), nil)
	}
	if err != nil {
		return err
	}
	t.SecretSalt, t.SecretPad = []byte(rand.Text()), nil
	secret, err := b.Secret(tx, t)
	hash := sha256.Sum256([]byte(secret))
	t.SecretHash = hash[:]
	return err
}

// Secret returns the secret of a webhook, and "" for any other trigger.
func (b *Book) Secret(q database.Reader, t *store.Trigger) (string, error) {
	if t.SecretSalt == nil {
		return "", nil
	}
	key, err := b.Vault.Get(q, keyAccount, keyName)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(t.SecretSalt)
	secret := mac.Sum(nil)
	subtle.XORBytes(secret, secret, t.SecretPad)
	return base64.RawURLEncoding.EncodeToString(secret), nil
}

// ErrSecretForm means that a secret is not 32 bytes in base64url.
var ErrSecretForm = errors.New("the secret has an unknown form")

// KeepSecret gives t a secret that another server made. The caller stores t.
func (b *Book) KeepSecret(tx *database.Tx, t *store.Trigger, secret string) error {
	kept, err := base64.RawURLEncoding.Strict().DecodeString(secret)
	if err != nil || len(secret) != SecretLength {
		return ErrSecretForm
	}
	if err := b.newSecret(tx, t); err != nil {
		return err
	}
	derived, err := b.Secret(tx, t)
	if err == nil {
		t.SecretPad, err = base64.RawURLEncoding.DecodeString(derived)
	}
	subtle.XORBytes(t.SecretPad, t.SecretPad, kept)
	hash := sha256.Sum256([]byte(secret))
	t.SecretHash = hash[:]
	return err
}

// Scrubber returns a function that removes from text an account's secrets, and those of an agent's webhooks.
func (b *Book) Scrubber(q database.Reader, account, agentID string) (func(string) string, error) {
	triggers, err := store.AgentTriggers(q, agentID)
	derived := make([]string, len(triggers))
	for i := 0; i < len(triggers) && err == nil; i++ {
		derived[i], err = b.Secret(q, &triggers[i])
	}
	if err != nil {
		return nil, err
	}
	return b.Vault.Scrubber(q, account, derived...)
}

// Opens reports whether a secret is that of an enabled webhook.
func Opens(t *store.Trigger, secret string) bool {
	hash := sha256.Sum256([]byte(secret))
	return hmac.Equal(hash[:], t.SecretHash) && t.Enabled
}
