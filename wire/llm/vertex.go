package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
)

const googleAuthURL = "https://oauth2.googleapis.com"

var vertex = provider{hosted: true, locate: locateVertex, authorize: authorizeVertex, describe: describeVertex, open: openVertex, list: listCatalog}

var (
	googleRegion  = regexp.MustCompile(`^[a-z]{2,16}-[a-z]{2,16}\d{1,2}$`)
	googleProject = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]{0,127}$`)
)

func locateVertex(config *Config) (string, error) {
	switch config.Region = cmp.Or(config.Region, "global"); {
	case config.Region == "global":
		return "https://aiplatform.googleapis.com", nil
	case config.Region == "us" || config.Region == "eu":
		return "https://aiplatform." + config.Region + ".rep.googleapis.com", nil
	case googleRegion.MatchString(config.Region):
		return "https://" + config.Region + "-aiplatform.googleapis.com", nil
	}
	return "", errors.New("the region of a vertex provider must be global, us, eu or one such as europe-west4")
}

// authorizeVertex takes a service account's key file. Google's other kinds of
// credential name files, commands and URLs to read, so they are refused, and
// the key's own token_uri is ignored.
func authorizeVertex(e *endpoint) error {
	var key struct {
		Type       string `json:"type"`
		Project    string `json:"project_id"`
		Email      string `json:"client_email"`
		KeyID      string `json:"private_key_id"`
		PrivateKey string `json:"private_key"`
	}
	if json.Unmarshal([]byte(e.APIKey), &key) != nil || key.Type != "service_account" || key.Email == "" || key.PrivateKey == "" {
		return errors.New("the secret of a vertex provider must be the JSON key file of a service account")
	}
	if e.Project = cmp.Or(e.Project, key.Project); !googleProject.MatchString(e.Project) {
		return errors.New("a vertex provider needs a project id, in its key file or as project")
	}
	issuer, client := e.Gateways.Route(vertexAuthGateway, googleAuthURL, e.HTTP)
	account := &jwt.Config{
		Email: key.Email, PrivateKeyID: key.KeyID, PrivateKey: []byte(key.PrivateKey),
		Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}, TokenURL: issuer + "/token", Audience: googleAuthURL + "/token",
	}
	e.sign = func(request *http.Request, _ []byte, rejected string) (_ string, err error) {
		held := e.keyFor("token")
		token := recall[*oauth2.Token](e.Memory, held)
		if !token.Valid() || token.AccessToken == rejected {
			if token, err = fetchToken(request.Context(), account, client); err != nil {
				return "", err
			}
			e.Memory.keep(held, token)
		}
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
		return token.AccessToken, nil
	}
	return nil
}

// tokenTransport gives the library's request our context, and keeps the cause
// of a failure, which the library would turn into text.
type tokenTransport struct {
	ctx     context.Context
	client  *http.Client
	used    bool
	failure error
}

func (t *tokenTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	t.used = true
	response, t.failure = cmp.Or(t.client.Transport, http.DefaultTransport).RoundTrip(request.WithContext(t.ctx))
	if t.failure == nil && response.StatusCode >= 300 {
		response, t.failure = nil, statusError(response)
	}
	return response, t.failure
}

func fetchToken(ctx context.Context, account *jwt.Config, client *http.Client) (*oauth2.Token, error) {
	transport := &tokenTransport{ctx: ctx, client: client}
	token, err := account.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport})).Token()
	switch {
	case !transport.used:
		return nil, &Error{Message: "the private_key in the service account's key file is not an RSA key", Kind: Unauthorized}
	case transport.failure != nil:
		return nil, transport.failure
	case err != nil || token.AccessToken == "":
		return nil, transient("Google's answer holds no access token")
	}
	// Without the rest of the answer, whose size is the issuer's choice.
	return &oauth2.Token{AccessToken: token.AccessToken, Expiry: token.Expiry}, nil
}

func describeVertex(model string) Traits {
	if isClaude(model) {
		return describeClaude(model)
	}
	return describeGemini(model)
}

func openVertex(m *model) (format, error) {
	publishers := "/v1/projects/" + m.Project + "/locations/" + m.Region + "/publishers"
	if !isClaude(m.Model) {
		return openGemini(m, publishers+"/google")
	}
	return openClaude(m, func(s settings, beta string) outgoing {
		s["anthropic_version"], s["stream"] = `"vertex-2023-10-16"`, "true"
		return outgoing{path: publishers + "/anthropic/models/" + url.PathEscape(m.Model) + ":streamRawPredict", header: betaHeader(beta)}
	}), nil
}
