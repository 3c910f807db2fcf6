package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// identityKind marks a secret whose value is the seed of a signing identity.
const identityKind = "hm-account-key"

// ErrNoIdentity means that the account has no signing identity of that name.
var ErrNoIdentity = api.Errorf(http.StatusNotFound, "Signing identity not found")

// identityMetadata is read leniently, since SetSecret can store any map.
type identityMetadata map[string]any

func metadataOf(encoded []byte) (m identityMetadata) {
	_ = dagcbor.Unmarshal(encoded, &m) // a secret without metadata is no identity
	return m
}

func (m identityMetadata) isIdentity() bool { return m.text("kind") == identityKind }

func (m identityMetadata) text(key string) string {
	text, _ := m[key].(string)
	return text
}

const selectIdentity = `SELECT id, name, metadata, created_at, updated_at FROM secrets WHERE account = ? `

// scanIdentity gives nil for a secret of another kind.
func scanIdentity(row database.Row) (*api.SigningIdentity, error) {
	var i api.SigningIdentity
	var encoded []byte
	err := row.Scan(&i.ID, &i.Name, &encoded, &i.CreatedAt, &i.UpdatedAt)
	m := metadataOf(encoded)
	if err != nil || !m.isIdentity() {
		return nil, err
	}
	i.AccountID, i.Label, i.Icon, i.ServerURL, i.Dev = m.text("accountId"), m.text("label"), m.text("icon"), m.text("serverUrl"), m["dev"] == true
	return &i, nil
}

// Identity describes one of account's signing identities.
func Identity(q database.Reader, account, name string) (api.SigningIdentity, error) {
	found, err := database.One(q, scanIdentity, nil, selectIdentity+`AND name = ?`, account, name)
	if found == nil {
		return api.SigningIdentity{}, cmp.Or(err, error(ErrNoIdentity))
	}
	return *found, nil
}

// Identities lists account's signing identities, newest first.
func Identities(q database.Reader, account string) (list []api.SigningIdentity, _ error) {
	all, err := database.All(q, scanIdentity, selectIdentity+`AND metadata IS NOT NULL ORDER BY created_at DESC, id DESC`, account)
	for _, identity := range all {
		if identity != nil {
			list = append(list, *identity)
		}
	}
	return list, err
}

// UsableIdentities lists those that an agent names and its run's policy leaves
// it. For an agent that names none it runs no query.
func UsableIdentities(q database.Reader, account string, d api.AgentDefinition, policy api.RunPolicy) (list []api.SigningIdentity, _ error) {
	for _, name := range d.AllSigningKeys() {
		if policy.SigningKeys != nil && !slices.Contains(*policy.SigningKeys, name) {
			continue
		}
		identity, err := Identity(q, account, name)
		if err == nil {
			list = append(list, identity)
		} else if !errors.Is(err, ErrNoIdentity) {
			return nil, err
		}
	}
	return list, nil
}

// IdentityName is the name under which key is stored.
func IdentityName(key principal.Key) string { return identityName(key.String()) }

// AddIdentity stores key, unless a secret has its name already.
func (v *Vault) AddIdentity(tx *database.Tx, account string, key principal.Key, label, siteURL string) (api.SigningIdentity, error) {
	name := IdentityName(key)
	taken, err := database.Value[bool](tx, `SELECT 1 FROM secrets WHERE account = ? AND name = ?`, account, name)
	if err != nil || taken {
		return api.SigningIdentity{}, cmp.Or(err, error(api.Errorf(http.StatusConflict, "This signing identity is already on the server, as %s", name)))
	}
	metadata, err := dagcbor.Marshal(identityMetadata{"kind": identityKind, "accountId": key.String(), "label": label, "serverUrl": siteURL})
	if err == nil {
		_, err = v.Set(tx, account, name, key.Seed(), metadata)
	}
	if err != nil {
		return api.SigningIdentity{}, err
	}
	return Identity(tx, account, name)
}

// RelabelIdentity stores the account id, label, icon and site of i.
func RelabelIdentity(tx *database.Tx, account string, i api.SigningIdentity) error {
	encoded, err := database.Value[[]byte](tx, `SELECT metadata FROM secrets WHERE account = ? AND name = ?`, account, i.Name)
	m := metadataOf(encoded)
	if err != nil || !m.isIdentity() {
		return cmp.Or(err, error(ErrNoIdentity))
	}
	m["accountId"], m["label"], m["icon"], m["serverUrl"] = i.AccountID, i.Label, i.Icon, i.ServerURL
	if encoded, err = dagcbor.Marshal(m); err != nil {
		return err
	}
	return tx.Exec(`UPDATE secrets SET metadata = ?, updated_at = ? WHERE account = ? AND name = ?`, encoded, tx.Now, account, i.Name)
}

// DeleteIdentity erases a signing identity.
func DeleteIdentity(tx *database.Tx, account, name string) error {
	if _, err := Identity(tx, account, name); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM secrets WHERE account = ? AND name = ?`, account, name)
}

// SigningKey opens a signing identity. It is the only way to its seed.
func (v *Vault) SigningKey(q database.Reader, account, name string) (principal.Key, error) {
	seed, isIdentity, err := v.open(q, account, name)
	if errors.Is(err, ErrNotFound) || err == nil && !isIdentity {
		err = ErrNoIdentity
	}
	if err != nil {
		return principal.Key{}, err
	}
	key, err := principal.KeyFromSeed(seed)
	if err != nil {
		return key, api.Errorf(http.StatusBadRequest, "The signing identity %s cannot sign: %v", name, err)
	}
	return key, nil
}

// maxPendingKeys bounds the keys that an account's failed requests leave.
const maxPendingKeys = 32

// pendingOf is the account under which keys wait to become identities. No caller can be it.
func pendingOf(account string) string { return "pending " + account }

// PendingKey returns the key of a request that is making an identity, and when it
// was made. Every attempt of the request gets the same, and so signs the same bytes.
func (v *Vault) PendingKey(tx *database.Tx, account, request string) (principal.Key, time.Time, error) {
	holder := pendingOf(account)
	made, err := database.Value[int64](tx, `SELECT created_at FROM secrets WHERE account = ? AND name = ?`, holder, request)
	if err == nil && made == 0 {
		err = tx.Exec(`DELETE FROM secrets WHERE account = ?1 AND name NOT IN (SELECT name FROM secrets WHERE account = ?1 ORDER BY id DESC LIMIT ?2)`,
			holder, maxPendingKeys-1)
		if made = tx.Now; err == nil {
			_, err = v.Set(tx, holder, request, principal.GenerateKey().Seed(), nil)
		}
	}
	var seed []byte
	if err == nil {
		seed, err = v.Get(tx, holder, request)
	}
	if err != nil {
		return principal.Key{}, time.Time{}, fmt.Errorf("keep a new key: %w", err)
	}
	key, err := principal.KeyFromSeed(seed)
	return key, time.UnixMilli(made), err
}

// DropPendingKey forgets a request's key.
func DropPendingKey(tx *database.Tx, account, request string) error {
	_, err := Delete(tx, pendingOf(account), request)
	return err
}
