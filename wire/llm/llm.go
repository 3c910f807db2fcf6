// Package llm is the contract between the server and model providers, and the
// clients that fulfil it.
//
// A Model gets at most one answer per Stream and never waits to retry: the
// caller owns retries, and Error says whether one can help. It sends again only
// a request that was refused, unanswered, for something that it can change.
//
// A stream that ends early is an error, never a short answer. Whatever a
// provider sends, the Message that comes out is valid UTF-8 and can be sent
// back in a later request, to any provider. Credentials come from Config alone,
// never from the environment or the machine's cloud identity.
//
// Not for import outside this module.
package llm

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

const (
	// MaxReplyBytes caps a reply's text, reasoning and calls together.
	MaxReplyBytes = 8 << 20
	// MaxCalls caps the tool calls in one reply.
	MaxCalls = 256
	// DefaultIdleTimeout leaves a local model time to load and to read a long prompt on a CPU.
	DefaultIdleTimeout = 10 * time.Minute

	defaultOutputTokens = 16384
)

// Role says who a Message is from.
type Role string

// The roles of a history. The system prompt is not a message: see Request.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one provider-neutral entry of a history. Its JSON form is stored
// for good, so the tags here and in the types below never change.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Images belong to a user message or a tool result.
	Images []Image `json:"images,omitempty"`
	// Calls belong to an assistant message.
	Calls []Call `json:"calls,omitempty"`
	// CallID names the call that a tool result answers.
	CallID string  `json:"callId,omitempty"`
	Opaque *Opaque `json:"opaque,omitempty"`
}

// Image is a picture for the model. One without Data, or sent to a model
// without vision, is replaced by a short note.
type Image struct {
	MimeType string `json:"mimeType"`
	Data     []byte `json:"-"`
	// Ref is the caller's handle, from which it fills Data before Append.
	Ref string `json:"ref,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	// ID is unique within one reply only: some models restart their numbering each round.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is always a valid JSON object, with its digits as the model wrote them.
	Arguments string `json:"arguments"`
	// Problem, when set, means that the call must not run. It says why in words
	// for the model, and Arguments is then "{}".
	Problem string  `json:"problem,omitempty"`
	Opaque  *Opaque `json:"opaque,omitempty"`
}

// Opaque is reasoning state that a provider wants back unchanged. It is sent
// only to the format and model that made it, since others refuse it.
type Opaque struct {
	Format string `json:"format"`
	Model  string `json:"model"`
	// Data is JSON text. It is a string so that storing it cannot change its bytes.
	Data string `json:"data"`
}

// Tool describes a tool to the model. Parameters is a JSON Schema. The model may
// see another name and a looser schema, which providers accept. Calls come back
// under Name, and the caller checks their arguments.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// Config selects a model and says how to reach it.
type Config struct {
	Type string
	// BaseURL is ignored by types with a pinned URL.
	BaseURL string
	// APIKey is JSON for a cloud's access key or service account.
	APIKey string
	// SignIn, for the openai type, uses a ChatGPT subscription in place of APIKey.
	SignIn SignIn
	// Region and Project place a cloud's models.
	Region, Project string
	Model           string
	// ReasoningLevel is empty or one of the model's Traits.ReasoningLevels.
	ReasoningLevel string
	// Vision says that the model takes images even if its Traits do not.
	Vision bool
	// Defaults is a JSON object whose keys replace top-level keys of the request,
	// or remove them when null. It cannot touch messages, tools, model or stream,
	// or raise Request.MaxOutputTokens.
	Defaults json.RawMessage
	// StoreResponses lets the provider keep replies, so that a request with a
	// CacheKey can name the last one in place of the history. It needs Memory.
	StoreResponses bool
	// Memory and Gateways may be nil.
	Memory   *Memory
	Gateways *Gateways
	// Catalog describes the model. It may be nil.
	Catalog *Catalog
	// HTTP is required. It should come from netguard.
	HTTP *http.Client
	// IdleTimeout is how long a request may go without output before it fails
	// as transient. Keep-alives are not output. Zero means DefaultIdleTimeout.
	IdleTimeout time.Duration
}

// Model is one model of one provider. It is safe for concurrent use.
type Model interface {
	// Encoding identifies the output of Append: equal strings mean equal bytes.
	Encoding() string

	// Vision reports whether Append sends images rather than notes about them.
	Vision() bool

	// ContextWindow is in tokens.
	ContextWindow() int

	// Reasoning is the level that is asked for, or "off", or "default" if the provider decides.
	Reasoning() string

	// MaxOutputTokens is the cap on a request that sets no lower one.
	MaxOutputTokens() int

	// Append encodes messages onto history and returns the extended slice. All
	// the tool results of one reply must come in a single call. The bytes mean
	// something only to Stream.
	Append(history []byte, messages ...Message) []byte

	// Stream asks for one reply, and passes the answer's text to onText (which
	// may be nil) as it arrives. The deltas add up to the reply's text.
	//
	// The error is ctx.Err() if ctx ended, and otherwise an *Error. The Reply
	// then has no Message, but keeps any Usage that the provider reported.
	Stream(ctx context.Context, request Request, onText func(delta string)) (Reply, error)
}

// Request is the input of one model round.
type Request struct {
	System string
	Tools  []Tool
	// History holds consecutive pieces made by Append, each started from nil.
	// They are sent without being decoded.
	History [][]byte
	// MaxOutputTokens caps the output, reasoning included. Zero, or more than
	// Model.MaxOutputTokens, means that.
	MaxOutputTokens int
	// CacheKey names the conversation that this request continues. With it, the
	// provider is asked to cache the prompt. Leave it out of a one-off request.
	CacheKey string

	// needsImages makes the refusal of an image a failure.
	needsImages bool
}

// Reply is a model's complete answer. Its Message has text, calls or both.
type Reply struct {
	Message Message
	Usage   Usage
	// BrokenOff, beside an error, means that the answer began and did not end, so Usage may lack some of it.
	BrokenOff bool
	// Truncated means that the output limit ended the answer.
	Truncated bool
	// Streamed is false if the provider sent the answer as one document.
	Streamed bool
	// FirstToken is the time until the first output of any kind, reasoning included.
	FirstToken time.Duration
}

// Usage counts tokens. Input excludes CacheRead and CacheWrite; Output includes reasoning.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int64
	// Reasoning is the part of Output that the model spent thinking, where the provider says.
	Reasoning int64
	// Cost is what the provider says it charged, in USD, if HasCost is set. Prefer it to a Price.
	Cost    float64
	HasCost bool
}
