package fakemodel

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Whom the Issuer's tokens are for.
const (
	Project          = "fake-project"
	ChatGPTAccountID = "fake-chatgpt-account"

	clientID    = "app_EMoamEEZ73f0CkXaXp7hrann"
	redirectURI = "http://localhost:1455/auth/callback"
)

// Issuer is a strict fake of ChatGPT's sign-in and of Google's token service.
// Like the real one, it rotates refresh tokens, and ends the sign-in if a used one comes again.
type Issuer struct {
	URL      string
	listener *httptest.Server

	mu sync.Mutex
	// challenges are by code, and access holds each token's vendor.
	challenges, access map[string]string
	refresh            map[string]bool
	lifetime           time.Duration
	grants             map[string]int
	before             func(grant string) (status int)
}

// StartIssuer serves on loopback. Its tokens last an hour.
func StartIssuer() *Issuer {
	i := &Issuer{challenges: map[string]string{}, access: map[string]string{}, refresh: map[string]bool{}, grants: map[string]int{}, lifetime: time.Hour}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth/token", i.serve("openai-subscription", i.redeem))
	mux.HandleFunc("POST /token", i.serve("vertex", checkAssertion))
	i.listener = httptest.NewServer(mux)
	i.URL = i.listener.URL
	return i
}

// Close stops the Issuer.
func (i *Issuer) Close() { i.listener.Close() }

// WithIssuer makes Vertex and the subscription accept the issuer's tokens. Without it they accept none.
func WithIssuer(issuer *Issuer) Option { return func(s *Server) { s.issuer = issuer } }

func (i *Issuer) locked(change func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

// SetLifetime sets how long new tokens say that they last.
func (i *Issuer) SetLifetime(lifetime time.Duration) { i.locked(func() { i.lifetime = lifetime }) }

// RevokeAccess ends the access tokens so far.
func (i *Issuer) RevokeAccess() { i.locked(func() { clear(i.access) }) }

// SignOut ends all tokens so far.
func (i *Issuer) SignOut() { i.locked(func() { clear(i.access); clear(i.refresh) }) }

// Before runs hook ahead of each request for a token. A status other than 0 is the answer.
func (i *Issuer) Before(hook func(grant string) (status int)) { i.locked(func() { i.before = hook }) }

// Requests counts the requests with a grant type, or with one that ends so.
func (i *Issuer) Requests(grant string) (count int) {
	i.locked(func() { count = i.grants[grant] })
	return count
}

// Approve is the person at the sign-in page. It returns the URL that their browser is sent to.
func (i *Issuer) Approve(authURL string) (string, error) {
	page, query, _ := strings.Cut(authURL, "?")
	q, _ := url.ParseQuery(query)
	if page != i.URL+"/oauth/authorize" || q.Get("response_type") != "code" || q.Get("client_id") != clientID || q.Get("redirect_uri") != redirectURI ||
		q.Get("code_challenge_method") != "S256" || len(q.Get("state")) < 8 || !strings.Contains(q.Get("scope"), "offline_access") {
		return "", fmt.Errorf("not a valid sign-in: %s", authURL)
	}
	code := "ac_" + rand.Text()
	i.locked(func() { i.challenges[code] = q.Get("code_challenge") })
	return redirectURI + "?" + url.Values{"code": {code}, "state": {q.Get("state")}}.Encode(), nil
}

func (i *Issuer) serve(vendor string, check func(url.Values) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		grant := r.PostFormValue("grant_type")
		var hook func(string) int
		i.locked(func() { hook = i.before; i.grants[grant[strings.LastIndexByte(grant, ':')+1:]]++ })
		w.Header().Set("Content-Type", "application/json")
		if hook != nil {
			if status := hook(grant); status != 0 {
				Failure(status, "the issuer is in trouble").writeStatus(w, chatAPI)
				return
			}
		}
		i.mu.Lock()
		defer i.mu.Unlock()
		if err := check(r.PostForm); err != nil {
			Response{Status: http.StatusBadRequest, Raw: mustJSON(object{"error": "invalid_grant", "error_description": err.Error()})}.writeStatus(w, chatAPI)
			return
		}
		claims := mustJSON(object{"jti": rand.Text(), "https://api.openai.com/auth": object{"chatgpt_account_id": ChatGPTAccountID}})
		access, refresh := "e30."+base64.RawURLEncoding.EncodeToString(claims)+".c2ln", "rt_"+rand.Text()
		i.access[access], i.refresh[refresh] = vendor, true
		_, _ = w.Write(mustJSON(object{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": int(i.lifetime.Seconds())}))
	}
}

func (i *Issuer) redeem(form url.Values) error {
	if form.Get("client_id") != clientID {
		return errors.New("unknown client")
	}
	if token := form.Get("refresh_token"); form.Get("grant_type") == "refresh_token" {
		if !i.refresh[token] {
			clear(i.access)
			clear(i.refresh)
			return fmt.Errorf("refresh token %s has already been used", token)
		}
		delete(i.refresh, token)
		return nil
	}
	sum, challenge := sha256.Sum256([]byte(form.Get("code_verifier"))), i.challenges[form.Get("code")]
	delete(i.challenges, form.Get("code"))
	if form.Get("grant_type") != "authorization_code" || form.Get("redirect_uri") != redirectURI || challenge != base64.RawURLEncoding.EncodeToString(sum[:]) {
		return errors.New("the code is not valid")
	}
	return nil
}

func (i *Issuer) accepts(r *http.Request, vendor string) (accepted bool) {
	i.locked(func() { accepted = i.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] == vendor })
	return accepted && (vendor == "vertex" || r.Header.Get("Chatgpt-Account-Id") == ChatGPTAccountID && r.Header.Get("Originator") != "")
}

var serviceKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// ServiceAccount returns a key file that every Issuer accepts. It names tokenURI as its token service.
func ServiceAccount(tokenURI string) string {
	der, _ := x509.MarshalPKCS8PrivateKey(serviceKey()) // cannot fail for an RSA key
	return string(mustJSON(object{
		"type": "service_account", "project_id": Project, "client_email": "agent@fake-project.example", "private_key_id": "1",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "token_uri": tokenURI,
	}))
}

func checkAssertion(form url.Values) error {
	parts := strings.Split(form.Get("assertion"), ".")
	if len(parts) != 3 || form.Get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		return errors.New("no assertion")
	}
	body, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	claims, sum := gjson.ParseBytes(body), sha256.Sum256([]byte(parts[0]+"."+parts[1]))
	if claims.Get("iss").Str != "agent@fake-project.example" || claims.Get("aud").Str != "https://oauth2.googleapis.com/token" ||
		!strings.HasSuffix(claims.Get("scope").Str, "/cloud-platform") || claims.Get("exp").Int() < time.Now().Unix() {
		return errors.New("account not found, or the claims are wrong")
	}
	return rsa.VerifyPKCS1v15(&serviceKey().PublicKey, crypto.SHA256, sum[:], signature)
}
