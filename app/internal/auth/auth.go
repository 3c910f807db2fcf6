// Package auth establishes who signed a request, and what they may do with an agent.
package auth

import (
	"context"
	"net/http"
	"time"

	"github.com/seed-agents/seed-agents/app/internal/config"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

// Caller is a verified envelope whose signer may act for its account.
type Caller struct {
	*envelope.Envelope
	AccountID string
	SignerID  string
}

// Authenticator opens envelopes.
type Authenticator struct {
	Accounts config.Accounts
}

// Open verifies an envelope. The Caller refers to body's bytes.
func (a *Authenticator) Open(ctx context.Context, body []byte) (*Caller, error) {
	opened, err := envelope.Open(body, time.Now())
	if err != nil {
		return nil, err
	}
	caller := &Caller{Envelope: opened, AccountID: opened.Account.String()}
	caller.SignerID = caller.AccountID
	if opened.Signer != opened.Account {
		caller.SignerID = opened.Signer.String()
		capability, err := opened.VerifyDelegation(ctx, nil)
		if err != nil {
			return nil, err
		}
		if capability.Path != "" {
			return nil, api.Errorf(http.StatusUnauthorized, "A capability limited to a path does not permit agent actions")
		}
	}
	if !a.Accounts.Allows(caller.AccountID) {
		return nil, api.Errorf(http.StatusForbidden, "Account %s may not use this server; its operator can add it to --allow-accounts", caller.AccountID)
	}
	return caller, nil
}
