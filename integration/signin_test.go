package integration

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

var subscribed = fakemodel.OfferNamed("chatgpt")

func loginStatus(u *user, loginID string) string {
	u.t.Helper()
	status := call(u, &api.GetProviderOAuthStatus{LoginID: loginID})
	return strings.TrimSpace(status.Status + " " + status.SecretName + status.Error)
}

func authStatus(c *chat) string {
	c.t.Helper()
	return call(c.user, &api.ListModelProviders{}).Providers[0].AuthStatus
}

func awaitProviderHint(account *feed) {
	account.until(func(frame client.Frame) bool {
		hint, ok := frame.Hint()
		return ok && hint.Reason == api.HintModelProviderChanged
	})
}

func TestSignIn(t *testing.T) {
	t.Parallel()
	w := startCloud(t, echo)
	u := newUser(t, w.server)
	const completed = "completed openai-subscription-oauth"

	for _, form := range []string{"http://localhost:1455/auth/callback?code=%s&state=%s", " code=%s&state=%s\n", "%s#%s", "%s%.0s"} {
		loginID, redirect := w.beginSignIn(u)
		parsed, err := url.Parse(redirect)
		check(t, err)
		wantSame(t, "before the code", loginStatus(u, loginID), "pending")
		call(u, &api.SubmitProviderOAuthCode{LoginID: loginID, Code: fmt.Sprintf(form, parsed.Query().Get("code"), parsed.Query().Get("state"))})
		wantSame(t, "after the code", loginStatus(u, loginID), completed)
	}

	// Nothing but the issuer's refusal, a cancel or another start ends a sign-in: not even a restart.
	loginID, redirect := w.beginSignIn(u)
	submit := func(code string) *api.SubmitProviderOAuthCode {
		return &api.SubmitProviderOAuthCode{LoginID: loginID, Code: code}
	}
	refuse(u, submit(redirect+"x"), http.StatusBadRequest, "state does not match")
	refuse(u, submit("http://localhost:1455/auth/callback"), http.StatusBadRequest, "no code")
	refuse(u, submit("http://localhost:1455/auth/callback?error=access_denied"), http.StatusBadRequest, "access_denied")
	refuse(newUser(t, w.server), submit(redirect), http.StatusBadRequest, "not found")
	w.issuer.Before(func(string) int { return http.StatusServiceUnavailable })
	refuse(u, submit(redirect), http.StatusBadRequest, "in trouble")
	w.issuer.Before(nil)
	w.server.Kill()
	check(t, w.server.Start())
	account := u.follow("account/"+u.id, 0)
	call(u, submit(redirect))
	awaitProviderHint(account)
	call(u, &api.CancelProviderOAuth{LoginID: loginID})
	wantSame(t, "after a late cancel", loginStatus(u, loginID), completed)

	replaced := loginID
	loginID, _ = w.beginSignIn(u)
	refuse(u, &api.GetProviderOAuthStatus{LoginID: replaced}, http.StatusNotFound, "not found")
	refuse(u, submit("ac_invented"), http.StatusBadRequest, "not valid")
	wantMention(t, loginStatus(u, loginID), "failed", "not valid")

	loginID, redirect = w.beginSignIn(u)
	call(u, &api.CancelProviderOAuth{LoginID: loginID})
	refuse(u, submit(redirect), http.StatusBadRequest, "canceled")

	refuse(u, &api.StartProviderOAuth{ProviderType: "anthropic"}, http.StatusBadRequest, "must be openai")
	refuse(u, &api.SetModelProvider{Name: "p", Provider: api.ModelProviderConfig{Type: "openai", AuthMode: api.AuthSubscription}}, http.StatusBadRequest, "secretRefs.oauth")
}

func TestSignInNeedsItsFlag(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo, noVendors)
	refuse(c.user, &api.StartProviderOAuth{ProviderType: "openai"}, http.StatusForbidden, "--subscription-auth")
	provider := api.ModelProviderConfig{Type: "openai", AuthMode: api.AuthSubscription, SecretRefs: api.SecretRefs{OAuth: "mine"}}
	wantSame(t, "the status", call(c.user, &api.SetModelProvider{Name: harness.ProviderName, Provider: provider}).Provider.AuthStatus, api.AuthNeedsLogin)
	refuse(c.user, c.message("hi"), http.StatusBadRequest, "--subscription-auth")
}

// The issuer ends the sign-in if a refresh token comes twice, so any second refresh would fail the turns.
func TestTurnsShareOneRefreshAndARestartKeepsIt(t *testing.T) {
	t.Parallel()
	w := startCloud(t, echo)
	w.issuer.SetLifetime(time.Second)
	c := w.chatOn(t, subscribed)
	w.issuer.SetLifetime(time.Hour)
	release := make(chan struct{})
	w.issuer.Before(func(string) int {
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return 0
	})
	var turns []<-chan outcome[api.MessageSessionResponse]
	for range 8 {
		other := c.newSession()
		progress := other.follow("sessions/"+other.sessionID, 0)
		turns = append(turns, begin(c.user, other.message("hi")))
		progress.until(func(frame client.Frame) bool { return frame.PartialID != "" }) // its request has begun
	}
	close(release)
	for _, turn := range turns {
		answered(t, turn)
	}
	wantSame(t, "refreshes", w.issuer.Requests("refresh_token"), 1)

	w.server.Kill()
	check(t, w.server.Start())
	w.issuer.RevokeAccess()
	c.say("with a token that is rejected")
	wantSame(t, "refreshes", w.issuer.Requests("refresh_token"), 2)
	wantSame(t, "the status", authStatus(c), api.AuthOK)
}

func TestOnlyARefusedRefreshEndsASignIn(t *testing.T) {
	t.Parallel()
	w := startCloud(t, echo)
	c := w.chatOn(t, subscribed)
	w.issuer.RevokeAccess()
	w.issuer.Before(func(string) int {
		w.issuer.Before(nil)
		return http.StatusBadGateway
	})
	c.say("through an outage")
	wantSame(t, "refreshes", w.issuer.Requests("refresh_token"), 2)

	account := c.follow("account/"+c.id, 0)
	w.issuer.SignOut()
	if refusal := refuse(c.user, c.message("hi"), http.StatusBadGateway, "sign in to ChatGPT again"); strings.Contains(refusal.Message, "rt_") {
		t.Errorf("the refresh token is shown: %v", refusal)
	}
	awaitProviderHint(account)
	wantSame(t, "the status", authStatus(c), api.AuthNeedsLogin)
	refuse(c.user, &api.RetrySession{SessionID: c.sessionID}, http.StatusBadRequest, "not signed in")
	wantSame(t, "refreshes", w.issuer.Requests("refresh_token"), 3)

	w.signIn(c.user)
	wantSame(t, "the status", authStatus(c), api.AuthOK)
	call(c.user, &api.RetrySession{SessionID: c.sessionID})
}

func TestARefreshDoesNotBringBackADeletedSignIn(t *testing.T) {
	t.Parallel()
	w := startCloud(t, echo)
	c := w.chatOn(t, subscribed)
	refreshing, deleted := make(chan struct{}), make(chan struct{})
	w.issuer.RevokeAccess()
	w.issuer.Before(func(string) int {
		close(refreshing)
		select {
		case <-deleted:
		case <-t.Context().Done():
		}
		return 0
	})
	turn := begin(c.user, c.message("hi"))
	receive(t, refreshing)
	call(c.user, &api.DeleteSecret{Name: "openai-subscription-oauth"})
	close(deleted)
	_ = wantRefusal(t, receive(t, turn).err, http.StatusBadGateway, "sign in to ChatGPT again")
	wantSame(t, "secrets", len(call(c.user, &api.ListSecrets{}).Secrets), 0)
}
