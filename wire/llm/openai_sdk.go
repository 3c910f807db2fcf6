package llm

import (
	"context"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// sdk is a zero client on purpose. openai.NewClient reads OPENAI_* variables,
// which would send the operator's key and headers to any account's URL.
var sdk openai.Client

// postWithSDK sends a Chat Completions or Responses request. The body is already
// encoded, and the stream is left to our readers, which take more than OpenAI's own dialect.
func (e *endpoint) postWithSDK(ctx context.Context, client *http.Client, out outgoing, around option.Middleware) (response *http.Response, err error) {
	base, query, hasQuery := strings.Cut(e.BaseURL, "?")
	path := out.path
	if hasQuery {
		path += "?" + query
	}
	err = sdk.Post(ctx, path, out.body, &response,
		option.WithBaseURL(base), option.WithHTTPClient(client), option.WithMaxRetries(0), option.WithMiddleware(around))
	return response, err
}
