package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// Originator is the client that ChatGPT's sign-in and its backend know us as.
const Originator = "pi"

// subscriptionWindow is the most that the subscription serves of a larger model's window.
const subscriptionWindow = 272_000

// SignIn returns a ChatGPT subscription's access token and account. If rejected
// is set, the provider has refused that token and another is needed. Its error
// should be an *Error.
type SignIn func(ctx context.Context, rejected string) (token, accountID string, err error)

var subscription = provider{
	baseURL: "https://chatgpt.com/backend-api/codex", hosted: true, authorize: authorizeSubscription, list: listSubscription,
	open: func(m *model) (format, error) {
		turnOffGPT(m)
		return &responses{model: m, summaries: true}, nil
	},
}

// subscriptionModels are offered when the backend's own list cannot be had.
var subscriptionModels = []string{"gpt-5.6-sol", "gpt-5.6-terra", "gpt-5.6-luna", "gpt-5.5", "gpt-5.4"}

// asSubscribed relies on every model of the subscription seeing and reasoning.
func asSubscribed(traits Traits) Traits {
	if len(traits.efforts) == 0 {
		levels := []string{"low", "medium", "high"}
		return Traits{ContextWindow: subscriptionWindow, Vision: true, ReasoningLevels: levels, efforts: levels, alwaysReasons: true}
	}
	traits.ContextWindow = min(traits.ContextWindow, subscriptionWindow)
	return traits
}

func authorizeSubscription(e *endpoint) error {
	e.sign = func(request *http.Request, _ []byte, rejected string) (string, error) {
		token, accountID, err := e.SignIn(request.Context(), rejected)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Chatgpt-Account-Id", accountID)
		request.Header.Set("Originator", Originator)
		return token, err
	}
	return nil
}

func listSubscription(ctx context.Context, e *endpoint) (models []Listed, err error) {
	page, err := e.get(ctx, outgoing{path: "/models?client_version=1.0.0"})
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == Unauthorized {
		return nil, err
	}
	entries := page.Get("models").Array()
	slices.SortStableFunc(entries, func(a, b gjson.Result) int { return cmp.Compare(a.Get("priority").Num, b.Get("priority").Num) })
	for _, entry := range entries {
		if entry.Get("visibility").Str != "hide" {
			models = append(models, Listed{entry.Get("slug").Str, entry.Get("display_name").Str})
		}
	}
	if models == nil {
		for _, id := range subscriptionModels {
			models = append(models, Listed{ID: id})
		}
	}
	return models, nil
}
