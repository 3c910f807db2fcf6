package providers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/chatgpt"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/llm"
)

// SignInSecret is the secret that a completed sign-in sets.
const SignInSecret = "openai-subscription-oauth"

const (
	// refreshMargin is how long before its end a token is replaced.
	refreshMargin = time.Minute
	// replicaWait bounds each wait for the replica around a refresh.
	replicaWait = 10 * time.Second
)

// signIn is one account's secret with a subscription's tokens.
type signIn struct {
	*Directory
	account, secret string
}

// tokens is the secret's value.
type tokens struct {
	chatgpt.Credentials
	// Lapsed is set once the issuer has refused the refresh token.
	Lapsed bool `json:"lapsed,omitempty"`
}

func (t tokens) usable() bool { return t.Access != "" && t.Refresh != "" && !t.Lapsed }

// Issuer is where people sign in.
func (d *Directory) Issuer() (issuer chatgpt.Issuer) {
	issuer.URL, issuer.HTTP = d.Base.Gateways.Route(llm.SignInGateway, chatgpt.IssuerURL, d.Base.HTTP)
	return issuer
}

// KeepSignIn stores the tokens of a completed sign-in.
func (d *Directory) KeepSignIn(tx *database.Tx, account string, credentials chatgpt.Credentials) error {
	announce(tx, account)
	return signIn{d, account, SignInSecret}.save(tx, tokens{Credentials: credentials})
}

func announce(tx *database.Tx, account string) {
	tx.Announce(store.AccountHint{Account: account, Hint: api.Hint{Reason: api.HintModelProviderChanged}})
}

// Redacted is a provider as clients see it, with the state of its sign-in.
func (d *Directory) Redacted(q database.Reader, account string, provider store.Provider) (api.RedactedModelProvider, error) {
	redacted := provider.Redacted()
	if provider.Config.AuthMode != api.AuthSubscription {
		return redacted, nil
	}
	held, err := signIn{d, account, provider.Config.SecretRefs.OAuth}.load(q)
	if redacted.AuthMode, redacted.AuthStatus = api.AuthSubscription, api.AuthNeedsLogin; held.usable() {
		redacted.AuthStatus = api.AuthOK
	}
	return redacted, err
}

func (d *Directory) checkSignIn(q database.Reader, account string, provider store.Provider) error {
	if !d.Subscriptions {
		return misconfigured(provider.Name, "uses a subscription sign-in, which this server does not offer (--subscription-auth)")
	}
	held, err := signIn{d, account, provider.Config.SecretRefs.OAuth}.load(q)
	if err == nil && !held.usable() {
		err = misconfigured(provider.Name, "is not signed in; sign in to ChatGPT again")
	}
	return err
}

// load returns tokens that are not usable if the secret is absent, or holds something else.
func (s signIn) load(q database.Reader) (held tokens, _ error) {
	value, err := s.Vault.Get(q, s.account, s.secret)
	if errors.Is(err, secrets.ErrNotFound) || err == nil && json.Unmarshal(value, &held) != nil {
		return tokens{}, nil
	}
	return held, err
}

func (s signIn) save(tx *database.Tx, held tokens) error {
	value, _ := json.Marshal(held) // cannot fail for these fields
	metadata, err := dagcbor.FromJSON([]byte(`{"kind":"provider-oauth","provider":"openai"}`))
	if err == nil {
		_, err = s.Vault.Set(tx, s.account, s.secret, value, metadata)
	}
	return err
}

// token is an llm.SignIn.
func (s signIn) token(ctx context.Context, rejected string) (token, accountID string, _ error) {
	held, err := database.Get(ctx, s.DB, s.load)
	if err == nil && held.usable() && (held.Access == rejected || time.Until(time.UnixMilli(held.Expires)) < refreshMargin) {
		// Everyone who finds these tokens stale shares one refresh, which no run's stop may interrupt.
		var shared any
		shared, err, _ = s.refreshes.Do(fmt.Sprintf("%q %q %q", s.account, s.secret, held.Refresh), func() (any, error) {
			return s.refresh(context.WithoutCancel(ctx), held)
		})
		held = shared.(tokens)
	}
	switch {
	case errors.Is(err, chatgpt.ErrRefused):
		return "", "", &llm.Error{Message: fmt.Sprintf("%v; sign in to ChatGPT again", err), Kind: llm.Unauthorized}
	case err != nil:
		return "", "", &llm.Error{Message: "the ChatGPT sign-in could not be renewed: " + err.Error(), Transient: true}
	case !held.usable():
		return "", "", &llm.Error{Message: "the sign-in has ended; sign in to ChatGPT again", Kind: llm.Unauthorized}
	}
	return held.Access, held.AccountID, nil
}

// refresh replaces stale, unless someone has. A refresh token works once, so
// only the server that holds the lease may spend it, and its successor goes to
// the replica before it is used.
func (s signIn) refresh(ctx context.Context, stale tokens) (tokens, error) {
	if held, err := database.Get(ctx, s.DB, s.load); err != nil || held != stale {
		return held, err
	}
	if err := s.awaitReplica(ctx); err != nil {
		return stale, err
	}
	credentials, refusal := s.Issuer().Refresh(ctx, stale.Credentials)
	next := tokens{Credentials: credentials}
	if errors.Is(refusal, chatgpt.ErrRefused) {
		next = tokens{Credentials: stale.Credentials, Lapsed: true}
	} else if refusal != nil {
		return stale, refusal
	}
	err := s.DB.Write(ctx, func(tx *database.Tx) error {
		held, err := s.load(tx)
		if err != nil || held != stale { // the person has signed in again, or removed the secret
			next, refusal = held, nil
			return err
		}
		if next.Lapsed {
			announce(tx, s.account)
		}
		return s.save(tx, next)
	})
	if err == nil && refusal == nil {
		_ = s.awaitReplica(ctx) // the tokens are saved here, and work whether or not the replica does
	}
	return next, errors.Join(err, refusal)
}

func (s signIn) awaitReplica(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, replicaWait)
	defer cancel()
	return s.BeforeEffect(ctx)
}
