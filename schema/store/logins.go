package store

import (
	"net/http"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

// ErrNoLogin means that the account's latest sign-in is another, if it has one.
var ErrNoLogin = api.Errorf(http.StatusNotFound, "Sign-in not found")

// Login is a sign-in to a provider's subscription.
type Login struct {
	Account, ID     string
	State, Verifier string
	ExpiresAt       int64
	// Status is one of api's Login constants. Error goes with a failure.
	Status, Error string
}

// SaveLogin makes login its account's only one.
func SaveLogin(tx *database.Tx, l Login) error {
	return tx.Exec(`INSERT OR REPLACE INTO provider_logins VALUES (?, ?, ?, ?, ?, ?, ?)`, l.Account, l.ID, l.State, l.Verifier, l.ExpiresAt, l.Status, l.Error)
}

// GetLogin reads a sign-in as it stands at now, by when it may have expired.
func GetLogin(q database.Reader, account, id string, now int64) (Login, error) {
	return database.One(q, func(row database.Row) (Login, error) {
		l := Login{Account: account, ID: id}
		err := row.Scan(&l.State, &l.Verifier, &l.ExpiresAt, &l.Status, &l.Error)
		if l.Status == api.LoginPending && l.ExpiresAt <= now {
			l.Status, l.Error = api.LoginFailed, "The sign-in timed out"
		}
		return l, err
	}, ErrNoLogin, `SELECT state, verifier, expires_at, status, error FROM provider_logins WHERE account = ? AND id = ?`, account, id)
}
