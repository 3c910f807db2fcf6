package fakemodel

import (
	"context"
	"net/http"
	"slices"
	"strings"
)

// Request is a valid request, decoded.
type Request struct {
	// Number counts the server's valid requests from 1.
	Number   int
	Raw      []byte
	Header   http.Header
	Model    string
	Messages []Message
	Tools    []Tool
	// Vendor is the provider type whose route was called, or "" for Server.URL.
	Vendor string
	// API is "chat", "responses", "messages" or "gemini".
	API string
	// MaxOutput is the cap on output, under a name that the vendor honours, or 0.
	MaxOutput int
	// Previous is the stored response that Messages starts with, if the request named one.
	Previous string

	path       string
	stores     bool
	ctx        context.Context
	wantsUsage bool
}

// Message is one entry of a request's history.
type Message struct {
	Role string
	// Text is the content, or its text parts joined by line breaks.
	Text string
	// Images holds the URLs of the image parts.
	Images []string
	Calls  []Call
	// CallID is the tool_call_id of a result.
	CallID string
	// Reasoning is what an assistant message brings back of its Response.Reasoning.
	Reasoning string
}

// Call is a tool call, in a history or in a Response.
type Call struct {
	// ID defaults, in a Response, to one that is unique on this server.
	ID   string
	Name string
	// Arguments defaults, in a Response, to "{}". It is sent as given, valid or not.
	Arguments string
	// Signature is extra_content.google.thought_signature.
	Signature string
}

// Tool is a tool that a request offers. Parameters is JSON text.
type Tool struct {
	Name, Description, Parameters string
}

// Context ends when the client goes away or the server closes.
func (r *Request) Context() context.Context { return r.ctx }

// Wait blocks until release yields or is closed. It returns false if the request ended first.
func (r *Request) Wait(release <-chan struct{}) bool {
	select {
	case <-release:
		return true
	case <-r.ctx.Done():
		return false
	}
}

// System returns the system prompt, or "".
func (r *Request) System() string {
	if first := r.Messages[0]; first.Role == "system" || first.Role == "developer" {
		return first.Text
	}
	return ""
}

// HasTool reports whether the request offers the named tool.
func (r *Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool Tool) bool { return tool.Name == name })
}

// UserTexts returns what people wrote, oldest first: user messages without
// their <message_sender> line, and without those that the server adds itself.
func (r *Request) UserTexts() []string {
	var texts []string
	for _, message := range r.Messages {
		if message.isFromPerson() {
			texts = append(texts, withoutSender(message.Text))
		}
	}
	return texts
}

// LastUserText returns the last of UserTexts, or "".
func (r *Request) LastUserText() string {
	if i := r.lastFromPerson(); i >= 0 {
		return withoutSender(r.Messages[i].Text)
	}
	return ""
}

// ToolResults returns the tool messages that follow the message of LastUserText, oldest first.
func (r *Request) ToolResults() []Message {
	var results []Message
	for _, message := range r.Messages[r.lastFromPerson()+1:] {
		if message.Role == "tool" {
			results = append(results, message)
		}
	}
	return results
}

func (r *Request) lastFromPerson() int {
	for i, message := range slices.Backward(r.Messages) {
		if message.isFromPerson() {
			return i
		}
	}
	return -1
}

// isFromPerson excludes the user messages that carry volatile context or a tool's images.
func (m Message) isFromPerson() bool {
	return m.Role == "user" && !strings.HasPrefix(m.Text, "<context>") && !strings.HasPrefix(m.Text, "<tool_images")
}

func withoutSender(text string) string {
	if !strings.HasPrefix(text, "<message_sender>") {
		return text
	}
	_, rest, closed := strings.Cut(text, "</message_sender>")
	if !closed {
		return text
	}
	return strings.TrimPrefix(rest, "\n")
}
