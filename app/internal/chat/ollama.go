package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/config"
)

const maxOllamaAnswerBytes = 16 << 20

// ollamaURL reads OLLAMA_HOST, in which the scheme, the host and the port are each
// optional. It is also what Ollama listens on, so it may be a wildcard address.
func ollamaURL(variable string) (*url.URL, error) {
	hasScheme := strings.Contains(variable, "://")
	if !hasScheme {
		variable = "http://" + variable
	}
	u, err := url.Parse(strings.TrimSuffix(variable, "/v1"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("OLLAMA_HOST is not an address such as 127.0.0.1:11434")
	}
	host, port := u.Hostname(), u.Port()
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if !hasScheme {
		port = cmp.Or(port, "11434")
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	return u, nil
}

// findOllama returns the wanted model, or else the newest that can call tools.
func findOllama(ctx context.Context, variable, wanted string, serverIsLocal bool) (*model, error) {
	base, err := ollamaURL(variable)
	if err != nil {
		return nil, err
	}
	if !serverIsLocal && config.IsLoopback(base.Hostname()) {
		return nil, errors.New("a server on another machine cannot use an Ollama on this one")
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var tags struct{ Models []struct{ Name string } }
	if askOllama(ctx, http.MethodGet, base.JoinPath("api/tags"), nil, &tags) != nil {
		return nil, fmt.Errorf("no Ollama answers at %s", withoutSecrets(base.String()))
	}
	for _, m := range tags.Models {
		if m.Name == wanted || m.Name == wanted+":latest" || wanted == "" && callsTools(ctx, base, m.Name) {
			return modelAt("ollama", base.JoinPath("v1").String(), m.Name, ""), nil
		}
	}
	if wanted != "" {
		return nil, fmt.Errorf("the Ollama at %s has no model %q", withoutSecrets(base.String()), wanted)
	}
	return nil, fmt.Errorf("the Ollama at %s has no model that can call tools", withoutSecrets(base.String()))
}

// callsTools guesses from the name when Ollama is too old to say.
func callsTools(ctx context.Context, base *url.URL, name string) bool {
	var shown struct{ Capabilities []string }
	question, _ := json.Marshal(map[string]string{"model": name}) // a map of strings always encodes
	if askOllama(ctx, http.MethodPost, base.JoinPath("api/show"), question, &shown) != nil || len(shown.Capabilities) == 0 {
		return !strings.Contains(name, "embed")
	}
	return slices.Contains(shown.Capabilities, "tools")
}

func askOllama(ctx context.Context, method string, address *url.URL, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxOllamaAnswerBytes)).Decode(answer)
}
