package integration

import (
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// noVendors refuses every vendor's host before its name is resolved, in case a gateway is ever ignored.
const noVendors = "--outbound-deny=*.com,*.ai"

// cloud is a server whose every provider type leads to one strict fake.
type cloud struct {
	server *harness.Server
	model  *fakemodel.Server
	issuer *fakemodel.Issuer
}

func startCloud(t *testing.T, answer script, options ...fakemodel.Option) *cloud {
	issuer := fakemodel.StartIssuer()
	t.Cleanup(issuer.Close)
	model := startModel(t, answer, append(options, fakemodel.Guarded(issuer))...)
	return &cloud{startServer(t, gatewaysTo(model), noVendors, "--subscription-auth"), model, issuer}
}

func gatewaysTo(model *fakemodel.Server) string {
	return "--provider-gateways=" + strings.Join(model.Gateways(), ",")
}

// chatOn makes an account whose agent is on offer.
func (w *cloud) chatOn(t *testing.T, offer fakemodel.Offer) *chat {
	t.Helper()
	c := newChat(t, w.server, w.model)
	w.switchTo(c, offer)
	return c
}

func (w *cloud) switchTo(c *chat, offer fakemodel.Offer) {
	c.t.Helper()
	provider := api.ModelProviderConfig{Type: offer.Type, BaseURL: w.model.BaseURL(offer), Region: offer.Region}
	if offer.Subscription {
		provider.AuthMode, provider.SecretRefs.OAuth = api.AuthSubscription, w.signIn(c.user)
	} else {
		provider.SecretRefs.APIKey = call(c.user, &api.SetSecret{Name: "key", Value: []byte(offer.Key())}).Secret.Name
	}
	call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: provider})
	definition := harness.Definition()
	definition.Model, definition.ReasoningLevel = offer.Model, offer.Level
	call(c.user, &api.UpdateAgent{AgentID: c.agentID, Definition: definition})
}

// beginSignIn returns a pending sign-in, and the URL that the person's browser ended on.
func (w *cloud) beginSignIn(u *user) (loginID, redirect string) {
	u.t.Helper()
	login := call(u, &api.StartProviderOAuth{ProviderType: "openai"})
	redirect, err := w.issuer.Approve(login.AuthURL)
	check(u.t, err)
	return login.LoginID, redirect
}

// signIn returns the name of the secret.
func (w *cloud) signIn(u *user) string {
	u.t.Helper()
	loginID, redirect := w.beginSignIn(u)
	call(u, &api.SubmitProviderOAuthCode{LoginID: loginID, Code: redirect})
	return call(u, &api.GetProviderOAuthStatus{LoginID: loginID}).SecretName
}
