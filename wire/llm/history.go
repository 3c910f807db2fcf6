package llm

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// An encoded history is the JSON of its messages, each after a comma, with marks
// where a request has a choice. A mark is a NUL, a kind, a payload and a NUL.
// JSON never holds that byte, so no text can pass for a mark.
const (
	markEdge = 0

	// markState holds reasoning state, which is left out if the provider refuses it.
	markState = 's'
	// markStandIn holds what is sent in its place.
	markStandIn = 'i'
	// markImage holds an image, and markNote what is sent if the provider refuses it.
	markImage = 'p'
	markNote  = 'n'
	// markCall and markResult hold what ties a result to its call.
	markCall   = 'c'
	markResult = 'r'
	// markBreakpoint is a place where a cached prefix may end.
	markBreakpoint = 'b'
)

func appendMark(dst []byte, kind byte, payload string) []byte {
	if payload == "" && kind == markState {
		return dst
	}
	return append(append(append(dst, markEdge, kind), payload...), markEdge)
}

// appendImage appends an image's data between before and after, and a note as its stand-in, between noteBefore and noteAfter.
func appendImage(dst []byte, image Image, before, after, noteBefore, noteAfter string) []byte {
	dst = base64.StdEncoding.AppendEncode(append(append(dst, markEdge, markImage), before...), image.Data)
	dst = append(append(dst, after...), markEdge)
	return appendMark(dst, markNote, noteBefore+`"[Image omitted: the provider refused an image in this conversation.]"`+noteAfter)
}

// appendHistory continues a JSON list with a history. It resolves the marks of
// state and images itself, and passes the others to resolve.
func (a *attempt) appendHistory(dst []byte, history [][]byte, resolve func(dst []byte, kind byte, payload []byte) []byte) ([]byte, error) {
	edge, withState := []byte{markEdge}, !a.noState && !a.noEcho
	for _, rest := range history {
		for len(rest) > 0 {
			var plain, mark []byte
			plain, rest, _ = bytes.Cut(rest, edge)
			mark, rest, _ = bytes.Cut(rest, edge)
			if dst = appendItem(dst, plain); len(mark) == 0 {
				continue
			}
			switch kind, payload := mark[0], mark[1:]; kind {
			case markState, markStandIn:
				if withState == (kind == markState) {
					dst = appendItem(dst, payload)
				}
			case markImage, markNote:
				if a.hasImages = true; a.noImages == (kind == markNote) {
					dst = appendItem(dst, payload)
				}
			default:
				dst = resolve(dst, kind, payload)
			}
		}
	}
	if dst[len(dst)-1] == '[' {
		return nil, final("the request has no messages")
	}
	return dst, nil
}

// imageTypes are the formats that providers accept. Another would fail every later request.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// showable returns the images that the model can see, and the text with a note for each of the others.
func (m *model) showable(message Message) (text string, images []Image) {
	text = message.Text
	for _, image := range message.Images {
		switch {
		case !m.traits.Vision:
			text = addLine(text, "[Image omitted: this model cannot see images.]")
		case len(image.Data) == 0:
			text = addLine(text, "[Image omitted: it is no longer available.]")
		case !slices.Contains(imageTypes, image.MimeType):
			text = addLine(text, "[Image omitted: only PNG, JPEG, GIF and WebP can be shown.]")
		case image.MimeType == "image/gif" && isGemini(m.Model):
			text = addLine(text, "[Image omitted: this model cannot read GIF.]")
		case len(image.Data) > maxClaudeImage && isClaude(m.Model):
			text = addLine(text, "[Image omitted: it is larger than this model's limit of 3.75 MiB.]")
		default:
			images = append(images, image)
		}
	}
	return text, images
}

// shown returns messages as the model can take them. Most formats cannot hold
// an image in a tool's result, and nothing may come between the results of one
// reply, so their images follow the last one as a user message.
func (m *model) shown(messages []Message) []Message {
	shown := make([]Message, 0, len(messages))
	pictures := Message{Role: RoleUser}
	for i, message := range messages {
		message.Text, message.Images = m.showable(message)
		if message.Role == RoleTool && message.Images != nil {
			pictures.Text = addLine(pictures.Text, fmt.Sprintf("<tool_images call=%q count=\"%d\"/>", message.CallID, len(message.Images)))
			pictures.Images, message.Images = append(pictures.Images, message.Images...), nil
		}
		if message.Role != RoleAssistant || !isBlank(message.Text) || len(message.Calls) > 0 { // providers refuse an empty reply
			shown = append(shown, message)
		}
		if lastResult := i+1 == len(messages) || messages[i+1].Role != RoleTool; lastResult && pictures.Images != nil {
			shown, pictures = append(shown, pictures), Message{Role: RoleUser}
		}
	}
	return shown
}

func addLine(text, line string) string {
	if text == "" {
		return line
	}
	return text + "\n" + line
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// filled is for the formats that refuse blank text.
func filled(text string) string {
	if isBlank(text) {
		return "(empty)"
	}
	return text
}

// urlStart opens a data URL.
func (i Image) urlStart() string { return `"data:` + i.MimeType + ";base64," }

// object returns the arguments, even of a call that the server made up and that has not been through Stream.
func (c Call) object() string {
	if !isObject(c.Arguments) {
		return "{}"
	}
	return withoutLoneSurrogates(strings.ToValidUTF8(c.Arguments, "\uFFFD"))
}
