package fakemodel

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const maxTools = 128

// parseRequest uses gjson because it reads the whole history of every request,
// on the processor that the server being measured is using.
func (s *Server) parseRequest(r *http.Request, raw []byte, to route) (*Request, error) {
	body := string(raw)
	switch {
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return nil, errors.New("the content type must be application/json")
	case !utf8.ValidString(body):
		return nil, errors.New("the body is not valid UTF-8")
	case !gjson.Valid(body):
		return nil, errors.New("the body is not valid JSON")
	}
	request := &Request{Raw: raw, Header: r.Header, Vendor: to.vendor, API: to.api.name, ctx: r.Context(), path: r.URL.RequestURI()}
	request.Model = r.PathValue("model")
	if err := to.api.parse(s, request, gjson.Parse(body)); err != nil {
		return nil, err
	}
	switch {
	case request.Model == "":
		return nil, errors.New("model is required")
	case len(request.Messages) == 0:
		return nil, errors.New("messages is required")
	}
	return request, errors.Join(checkTools(request.Tools), checkPairing(request.Messages))
}

// only refuses an object with a member that is not among names, or that comes twice.
func only(object gjson.Result, names string) (err error) {
	allowed := strings.Fields(names)
	for key := range object.ForEach {
		at := slices.Index(allowed, key.Str)
		if at < 0 {
			return fmt.Errorf("property '%s' is unsupported", key.Str)
		}
		allowed = slices.Delete(allowed, at, at+1)
	}
	return nil
}

// each calls visit for the items of a list that must not be empty.
func each(name string, list gjson.Result, visit func(gjson.Result) error) error {
	_, err := parseList(name, list, func(item gjson.Result) (struct{}, error) { return struct{}{}, visit(item) })
	return err
}

// seal is a signature over a model's reasoning, from which unseal recovers it.
func seal(model, reasoning string) string {
	sum := sha256.Sum256([]byte(model + "\x00" + reasoning))
	return base64.StdEncoding.EncodeToString(append(sum[:], reasoning...))
}

func unseal(model, signature string) (reasoning string, genuine bool) {
	raw, _ := base64.StdEncoding.DecodeString(signature)
	reasoning = string(raw[min(len(raw), sha256.Size):])
	return reasoning, seal(model, reasoning) == signature
}

// newTool checks what all providers ask of a tool's schema.
func newTool(definition gjson.Result, schemaKey string) (Tool, error) {
	schema := definition.Get(schemaKey)
	tool := Tool{Name: definition.Get("name").Str, Description: definition.Get("description").Str, Parameters: schema.Raw}
	if schema.Exists() && schema.Get("type").Str != "object" || schema.Get("anyOf").Exists() || schema.Get("oneOf").Exists() || schema.Get("allOf").Exists() {
		return tool, errors.New(`parameters must be a schema of type "object", without anyOf, oneOf or allOf at the top`)
	}
	return tool, checkName(tool.Name)
}

func parseList[T any](name string, list gjson.Result, parse func(gjson.Result) (T, error)) ([]T, error) {
	var items []T
	for _, raw := range list.ForEach {
		item, err := parse(raw)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", name, len(items), err)
		}
		items = append(items, item)
	}
	if !list.IsArray() || len(items) == 0 {
		return nil, fmt.Errorf("%s must be a list that is not empty", name)
	}
	return items, nil
}

func checkName(name string) error {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if name == "" || len(name) > 64 || strings.TrimLeft(name, legal) != "" {
		return fmt.Errorf("name %q does not match ^[a-zA-Z0-9_-]{1,64}$", name)
	}
	return nil
}

func checkTools(tools []Tool) error {
	if len(tools) > maxTools {
		return fmt.Errorf("tools has more than %d entries", maxTools)
	}
	for i, tool := range tools {
		if slices.ContainsFunc(tools[:i], func(earlier Tool) bool { return earlier.Name == tool.Name }) {
			return fmt.Errorf("tools[%d]: name %q is used twice", i, tool.Name)
		}
	}
	return nil
}

// checkPairing requires each call to be directly followed by exactly one result.
func checkPairing(messages []Message) error {
	var waiting []string
	for i, message := range messages {
		if message.Role == "tool" {
			at := slices.Index(waiting, message.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d]: result %q answers no open call of the preceding assistant message", i, message.CallID)
			}
			waiting = slices.Delete(waiting, at, at+1)
			continue
		}
		if len(waiting) > 0 {
			return fmt.Errorf("messages[%d]: calls %q have no result before this message", i, waiting)
		}
		for _, call := range message.Calls {
			if slices.Contains(waiting, call.ID) {
				return fmt.Errorf("messages[%d]: call id %q is used twice", i, call.ID)
			}
			waiting = append(waiting, call.ID)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("messages: calls %q have no result", waiting)
	}
	return nil
}

// reasoningLedger remembers the reasoning that went out with each call. A
// script may reuse a call, so any version that was sent is accepted back.
type reasoningLedger struct {
	calls, versions sync.Map
}

type issuedCall struct{ model, id, name, arguments string }

type issuedVersion struct {
	issuedCall
	reasoning, signature string
}

func versionOf(model, reasoning string, call Call) issuedVersion {
	return issuedVersion{issuedCall{model, call.ID, call.Name, call.Arguments}, reasoning, call.Signature}
}

func (l *reasoningLedger) record(model string, response Response) {
	for _, call := range response.Calls {
		version := versionOf(model, response.Reasoning, call)
		l.versions.Store(version, true)
		l.calls.Store(version.issuedCall, true)
	}
}

func (l *reasoningLedger) check(request *Request) error {
	for i, message := range request.Messages {
		for _, call := range message.Calls {
			version := versionOf(request.Model, message.Reasoning, call)
			_, ours := l.calls.Load(version.issuedCall)
			if _, intact := l.versions.Load(version); ours && !intact {
				return fmt.Errorf("messages[%d]: the reasoning_content and thought_signature of call %q must be passed back unchanged", i, call.ID)
			}
		}
	}
	return nil
}
