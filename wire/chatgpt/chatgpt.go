// Package chatgpt signs in to a ChatGPT subscription: OAuth with PKCE, for a
// client that cannot receive the redirect and has the person paste it instead.
//
// Not for import outside this module.
package chatgpt

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/llm"
	"github.com/seed-agents/seed-agents/wire/netguard"
)

const (
	// IssuerURL is OpenAI's.
	IssuerURL = "https://auth.openai.com"

	// The issuer knows this client, and sends it to this address alone.
	clientID    = "app_EMoamEEZ73f0CkXaXp7hrann"
	redirectURL = "http://localhost:1455/auth/callback"

	tokenTimeout    = 30 * time.Second
	defaultLifetime = time.Hour
	maxTokenBytes   = 16 << 10
	maxReasonBytes  = 500
)

// ErrRefused means that the issuer will never accept this code or refresh token.
var ErrRefused = errors.New("the sign-in was refused")

// Credentials are a sign-in. Their JSON form is what a secret holds.
type Credentials struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh"`
	// Expires is in Unix milliseconds.
	Expires   int64  `json:"expires"`
	AccountID string `json:"accountId"`
}

// Issuer is where people sign in.
type Issuer struct {
	URL  string
	HTTP *http.Client
}

// Login is a sign-in that has begun.
type Login struct{ State, Verifier string }

// NewLogin begins a sign-in.
func NewLogin() Login { return Login{State: rand.Text(), Verifier: oauth2.GenerateVerifier()} }

func (i Issuer) config() *oauth2.Config {
	return &oauth2.Config{
		ClientID: clientID, RedirectURL: redirectURL, Scopes: []string{"openid", "profile", "email", "offline_access"},
		// With a style given, the library does not try a spent token again in another.
		Endpoint: oauth2.Endpoint{AuthURL: i.URL + "/oauth/authorize", TokenURL: i.URL + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

// Page returns the URL for the person to open.
func (i Issuer) Page(login Login) string {
	return i.config().AuthCodeURL(login.State, oauth2.S256ChallengeOption(login.Verifier),
		oauth2.SetAuthURLParam("id_token_add_organizations", "true"),
		oauth2.SetAuthURLParam("codex_cli_simplified_flow", "true"),
		oauth2.SetAuthURLParam("originator", llm.Originator))
}

// Code finds the code in what the person pasted: the redirect's URL, its query,
// code#state or the bare code.
func (l Login) Code(pasted string) (string, error) {
	code, state, _ := strings.Cut(strings.TrimSpace(pasted), "#")
	if strings.Contains(code, "code=") || strings.Contains(code, "error=") || strings.Contains(code, "://") {
		query, _ := url.ParseQuery(code[strings.IndexByte(code, '?')+1:]) // a part that is broken is as good as absent
		if reason := cmp.Or(query.Get("error_description"), query.Get("error")); reason != "" {
			return "", fmt.Errorf("the sign-in page reported: %s", clip(reason))
		}
		code, state = query.Get("code"), query.Get("state")
	}
	switch {
	case code == "":
		return "", errors.New("there is no code in that; paste the whole address that the browser ended on")
	case state != "" && state != l.State:
		return "", errors.New("that code belongs to another sign-in: its state does not match")
	}
	return code, nil
}

// Exchange completes a sign-in. A code works once.
func (i Issuer) Exchange(ctx context.Context, login Login, code string) (Credentials, error) {
	ctx, cancel := i.bound(ctx)
	defer cancel()
	token, err := i.config().Exchange(ctx, code, oauth2.VerifierOption(login.Verifier))
	return credentialsOf(token, "", explain(err, code))
}

// Refresh spends old's refresh token. The caller must keep the result, and must
// not refresh old again: the issuer takes that for theft and ends the sign-in.
func (i Issuer) Refresh(ctx context.Context, old Credentials) (Credentials, error) {
	ctx, cancel := i.bound(ctx)
	defer cancel()
	token, err := i.config().TokenSource(ctx, &oauth2.Token{RefreshToken: old.Refresh}).Token()
	return credentialsOf(token, old.AccountID, explain(err, old.Refresh))
}

func (i Issuer) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, i.HTTP), tokenTimeout)
}

// explain words a failure without the secret that was sent.
func explain(err error, secret string) error {
	if refusal, ok := errors.AsType[*netguard.Refusal](err); ok {
		return refusal
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the sign-in service cannot be reached: %w", wrapper.Err)
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	status := answer.Response.StatusCode
	reason := cmp.Or(gjson.GetBytes(answer.Body, "error.message").Str, answer.ErrorDescription, answer.ErrorCode, http.StatusText(status))
	reason = clip(strings.ReplaceAll(reason, secret, "[token]"))
	// Anything else, such as a firewall's 403, says nothing about the token.
	if status == http.StatusBadRequest || status == http.StatusUnauthorized {
		return fmt.Errorf("%w: %s", ErrRefused, reason)
	}
	return fmt.Errorf("the sign-in service answered %d: %s", status, reason)
}

func clip(text string) string { return cliptext.Bytes(strings.ToValidUTF8(text, ""), maxReasonBytes) }

func credentialsOf(token *oauth2.Token, accountID string, err error) (Credentials, error) {
	if err != nil {
		return Credentials{}, err
	}
	if parts := strings.Split(token.AccessToken, "."); len(parts) == 3 {
		claims, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "=")) // broken claims name no account
		accountID = cmp.Or(gjson.GetBytes(claims, gjson.Escape("https://api.openai.com/auth")+".chatgpt_account_id").Str, accountID)
	}
	if accountID == "" || token.RefreshToken == "" || max(len(token.AccessToken), len(token.RefreshToken)) > maxTokenBytes {
		return Credentials{}, fmt.Errorf("%w: the answer holds no usable tokens for a ChatGPT account", ErrRefused)
	}
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(defaultLifetime)
	}
	return Credentials{Access: token.AccessToken, Refresh: token.RefreshToken, Expires: token.Expiry.UnixMilli(), AccountID: accountID}, nil
}
