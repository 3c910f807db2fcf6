package fakemodel

import "slices"

// Offer is one way to reach a model. Tests of what holds for every provider go through Offers.
type Offer struct {
	// Name is for the test. Type is the provider's, and API the one that it should speak.
	Name, Type, API string
	Model, Region   string
	// Level is a reasoning level of the model, if it has any.
	Level string
	// Subscription means a ChatGPT sign-in in place of a key.
	Subscription bool
	// DropsReasoning is for a provider that refuses its own reasoning back.
	DropsReasoning bool
}

// Offers holds every provider type, once for each API and each kind of credential that it has.
var Offers = []Offer{
	{Name: "openai chat", Type: "openai", API: "chat", Model: "gpt-4.1"},
	{Name: "openai responses", Type: "openai", API: "responses", Model: "gpt-5.4", Level: "high"},
	{Name: "chatgpt", Type: "openai", API: "responses", Model: "gpt-5.6-sol", Level: "high", Subscription: true},
	{Name: "xai", Type: "xai", API: "responses", Model: "grok-4.3", Level: "low"},
	{Name: "openrouter", Type: "openrouter", API: "chat", Model: "anthropic/claude-sonnet-4.6", Level: "high"},
	{Name: "deepseek", Type: "deepseek", API: "chat", Model: "deepseek-v4-pro", Level: "high"},
	{Name: "groq", Type: "groq", API: "chat", Model: "qwen/qwen3.8-27b", Level: "low", DropsReasoning: true},
	{Name: "ollama", Type: "ollama", API: "chat", Model: "qwen3"},
	{Name: "custom", Type: "custom", API: "chat", Model: "fake"},
	{Name: "anthropic budget", Type: "anthropic", API: "messages", Model: "claude-haiku-4-5", Level: "medium"},
	{Name: "anthropic adaptive", Type: "anthropic", API: "messages", Model: "claude-opus-4-7", Level: "high"},
	{Name: "bedrock signed", Type: "bedrock", API: "messages", Model: "us.anthropic.claude-haiku-4-5-20251001-v1:0", Region: "us-east-1", Level: "low"},
	{Name: "bedrock api key", Type: "bedrock", API: "messages", Model: "eu.anthropic.claude-opus-4-7", Region: "eu-west-1", Level: "low"},
	{Name: "vertex claude", Type: "vertex", API: "messages", Model: "claude-opus-4-7", Level: "low"},
	{Name: "vertex gemini", Type: "vertex", API: "gemini", Model: "gemini-3.5-flash", Region: "europe-west4", Level: "low"},
	{Name: "gemini 2.5", Type: "google", API: "gemini", Model: "gemini-2.5-flash", Level: "high"},
	{Name: "gemini 3", Type: "google", API: "gemini", Model: "gemini-3.1-pro-preview", Level: "high"},
}

const (
	offerKey    = "sk-fake-key"
	offerAWSID  = "AKIDFAKE"
	offerAWSKey = "fake-aws-secret"
)

// Guarded makes the server demand the credentials that Offer.Key gives.
func Guarded(issuer *Issuer) Option {
	return func(s *Server) {
		for _, option := range []Option{WithAPIKey(offerKey), WithAWSKey(offerAWSID, offerAWSKey, "us-east-1"), WithIssuer(issuer)} {
			option(s)
		}
	}
}

// Key returns the secret for the offer, or "" for a subscription.
func (o Offer) Key() string {
	switch {
	case o.Subscription:
		return ""
	case o.Type == "vertex":
		return ServiceAccount("")
	case o.Region == "us-east-1":
		return string(mustJSON(object{"accessKeyId": offerAWSID, "secretAccessKey": offerAWSKey, "sessionToken": "fake-session-token"}))
	}
	return offerKey
}

// BaseURL returns the URL to store with the offer's provider. Hosted types must ignore it.
func (s *Server) BaseURL(o Offer) string {
	if o.Type == "ollama" {
		return s.listener.URL + "/ollama/v1"
	}
	return s.URL
}

// OfferNamed panics if there is no such offer.
func OfferNamed(name string) Offer {
	return Offers[slices.IndexFunc(Offers, func(o Offer) bool { return o.Name == name })]
}
