package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/envelope"
)

const (
	// maxResponseBytes has room for the largest file that can be uploaded.
	maxResponseBytes = 2<<30 + 1<<20
	// maxErrorBytes is how much of a refusal is read.
	maxErrorBytes = 1 << 20
)

// Call sends a request and returns the response of the type that belongs to it.
func Call[R any](ctx context.Context, c *Client, request api.Request[R]) (*R, error) {
	name, reply := api.Name(request), request.Reply()
	body, err := c.post(ctx, name, request)
	if err != nil {
		return nil, err
	}
	var head struct {
		Name string `json:"_"`
	}
	if err := decodeResponse(name, body, &head); err != nil {
		return nil, err
	}
	if want := api.Name(reply); head.Name != want {
		return nil, fmt.Errorf("%s: the server answered with %.64q instead of %s", name, head.Name, want)
	}
	if err := decodeResponse(name, body, reply); err != nil {
		return nil, err
	}
	return reply, nil
}

// Do sends any action, known to package api or not. Its fields are a struct, a
// map or nil. The response is decoded into out, unless that is nil.
func (c *Client) Do(ctx context.Context, name string, fields, out any) error {
	body, err := c.post(ctx, name, fields)
	if err != nil || out == nil {
		return err
	}
	return decodeResponse(name, body, out)
}

// Health reads the server's health. An unhealthy server gives an *api.Error that
// lists its problems.
func (c *Client) Health(ctx context.Context) (*api.Health, error) {
	return getJSON[api.Health](ctx, c, c.routes.health)
}

// Version reads the server's build and protocol versions.
func (c *Client) Version(ctx context.Context) (*api.Version, error) {
	return getJSON[api.Version](ctx, c, c.routes.version)
}

func decodeResponse(name string, body []byte, out any) error {
	if err := dagcbor.Unmarshal(body, out); err != nil {
		return fmt.Errorf("%s: read the response: %w", name, err)
	}
	return nil
}

func (c *Client) post(ctx context.Context, name string, fields any) ([]byte, error) {
	body, err := envelope.Sign(c.key, name, fields, c.signing...)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.routes.message, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", api.MediaType)
	req.Header.Set("Accept", api.MediaType)
	return c.send(req)
}

func getJSON[T any](ctx context.Context, c *Client, url string) (*T, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	body, err := c.send(req)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(body, value); err != nil {
		return nil, fmt.Errorf("read %s: %w", req.URL.Redacted(), err)
	}
	return value, nil
}

// send returns the body of a successful response.
func (c *Client) send(req *http.Request) ([]byte, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusAccepted {
		return nil, refusal(resp)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxResponseBytes))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", req.URL.Redacted(), err)
	}
	return body, nil
}

// refusal describes a failed response, which may be a proxy's and not CBOR.
func refusal(resp *http.Response) *api.Error {
	// The status is worth reporting even if the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
	e := new(api.Error)
	var health api.Health
	var webhook struct{ Error string }
	if json.Unmarshal(body, &health) == nil && len(health.Problems) > 0 {
		e.Message = health.Status + ": " + strings.Join(health.Problems, "; ")
	} else if json.Unmarshal(body, &webhook) == nil && webhook.Error != "" {
		e.Message = webhook.Error
	} else if dagcbor.Unmarshal(body, e) != nil || e.Message == "" {
		e.Message = "HTTP " + resp.Status
		if text := strings.Join(strings.Fields(string(body)), " "); text != "" && utf8.ValidString(text) {
			e.Message += fmt.Sprintf(": %.300s", text)
		}
	}
	e.Status = resp.StatusCode
	e.RetryAfter = retryAfter(resp.Header.Get("Retry-After"))
	return e
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
