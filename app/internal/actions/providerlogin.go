package actions

import (
	"errors"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/jobs/providers"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/chatgpt"
)

const (
	loginLifetime = 10 * time.Minute
	loginCanceled = "The sign-in was canceled"
)

var errNoSubscriptions = api.Errorf(http.StatusForbidden, "This server offers no subscription sign-in; its operator can turn that on with --subscription-auth")

func startProviderOAuth(c *call, tx *database.Tx, r *api.StartProviderOAuth) (*api.StartProviderOAuthResponse, error) {
	switch {
	case !c.Providers.Subscriptions:
		return nil, errNoSubscriptions
	case r.ProviderType != "openai":
		return nil, invalid("providerType must be openai, the only type with a subscription sign-in")
	}
	begun := chatgpt.NewLogin()
	login := store.Login{
		Account: c.AccountID, ID: store.NewID(), State: begun.State, Verifier: begun.Verifier,
		ExpiresAt: tx.Now + loginLifetime.Milliseconds(), Status: api.LoginPending,
	}
	response := &api.StartProviderOAuthResponse{LoginID: login.ID, AuthURL: c.Providers.Issuer().Page(begun), ExpiresAt: login.ExpiresAt}
	return response, store.SaveLogin(tx, login)
}

// submitProviderOAuthCode leaves the sign-in pending after a bad paste, or if the
// issuer cannot be reached, so that the person can try again.
func submitProviderOAuthCode(c *call, r *api.SubmitProviderOAuthCode) (mutation, error) {
	login, err := database.Get(c.ctx, c.DB, func(q database.Reader) (store.Login, error) {
		return store.GetLogin(q, c.AccountID, r.LoginID, time.Now().UnixMilli())
	})
	switch {
	case errors.Is(err, store.ErrNoLogin):
		return nil, invalid("%v", store.ErrNoLogin.Message)
	case err != nil:
		return nil, err
	case !c.Providers.Subscriptions:
		return nil, errNoSubscriptions
	case login.Status != api.LoginPending:
		return nil, invalid("This sign-in is no longer pending: it has %s. %s", login.Status, login.Error)
	}
	begun := chatgpt.Login{State: login.State, Verifier: login.Verifier}
	code, err := begun.Code(r.Code)
	if err != nil {
		return nil, invalid("Cannot sign in: %v", err)
	}
	credentials, failure := c.Providers.Issuer().Exchange(c.ctx, begun, code)
	if errors.Is(failure, chatgpt.ErrRefused) {
		if err := c.DB.Write(c.ctx, func(tx *database.Tx) error { return failLogin(tx, c.AccountID, login.ID, failure.Error()) }); err != nil {
			return nil, err
		}
	}
	if failure != nil {
		return nil, invalid("Cannot sign in: %v", failure)
	}
	return func(tx *database.Tx) (any, error) { return c.completeLogin(tx, login, credentials) }, nil
}

// completeLogin overrules a failure, which a twin of this request causes by finding the code spent.
func (c *call) completeLogin(tx *database.Tx, login store.Login, credentials chatgpt.Credentials) (any, error) {
	latest, err := store.GetLogin(tx, c.AccountID, login.ID, tx.Now)
	if errors.Is(err, store.ErrNoLogin) || latest.Error == loginCanceled {
		return nil, invalid(loginCanceled)
	}
	if err != nil {
		return nil, err
	}
	login.Status, login.Verifier = api.LoginCompleted, ""
	if err := store.SaveLogin(tx, login); err != nil {
		return nil, err
	}
	if err := c.Providers.KeepSignIn(tx, c.AccountID, credentials); err != nil {
		return nil, err
	}
	return &api.SubmitProviderOAuthCodeResponse{}, c.record(tx, providers.SignInSecret, nil)
}

func failLogin(tx *database.Tx, account, id, reason string) error {
	login, err := store.GetLogin(tx, account, id, tx.Now)
	if err != nil || login.Status != api.LoginPending {
		return err
	}
	login.Status, login.Error, login.Verifier = api.LoginFailed, reason, ""
	return store.SaveLogin(tx, login)
}

func getProviderOAuthStatus(c *call, q database.Reader, r *api.GetProviderOAuthStatus) (*api.ProviderOAuthStatusResponse, error) {
	login, err := store.GetLogin(q, c.AccountID, r.LoginID, time.Now().UnixMilli())
	response := &api.ProviderOAuthStatusResponse{LoginID: login.ID, Status: login.Status, Error: login.Error}
	if login.Status == api.LoginCompleted {
		response.SecretName = providers.SignInSecret
	}
	return response, err
}

func cancelProviderOAuth(c *call, tx *database.Tx, r *api.CancelProviderOAuth) (*api.CancelProviderOAuthResponse, error) {
	return &api.CancelProviderOAuthResponse{LoginID: r.LoginID}, failLogin(tx, c.AccountID, r.LoginID, loginCanceled)
}
