package llm

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const maxToolName = 64

// imageTypes are the formats that providers accept. Another would fail every later request.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

func (m *chatModel) encodeRequest(request Request) ([]byte, error) {
	size := len(m.head) + len(request.System)*9/8 + 128
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description)*9/8 + len(tool.Parameters) + 128
	}
	for _, piece := range request.History {
		size += len(piece)
	}
	limit := m.maxOutput
	if request.MaxOutputTokens > 0 {
		limit = min(limit, request.MaxOutputTokens)
	}
	body, err := appendTools(fmt.Appendf(make([]byte, 0, size), `%s,%q:%d`, m.head, m.capField, limit), request.Tools)
	if err != nil {
		return nil, err
	}
	body = append(body, `,"messages":`...)
	start := len(body)
	if request.System != "" {
		body = append(appendString(append(body, `,{"role":"system","content":`...), request.System), '}')
	}
	for _, piece := range request.History {
		body = append(body, piece...)
	}
	if len(body) == start {
		return nil, final("the request has no messages")
	}
	body[start] = '[' // in place of the first message's comma
	return append(body, "]}"...), nil
}

func appendTools(dst []byte, tools []Tool) ([]byte, error) {
	if len(tools) == 0 { // providers refuse an empty list
		return dst, nil
	}
	separator := `,"tools":[`
	for _, tool := range tools {
		parameters := tool.Parameters
		if len(parameters) == 0 {
			parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		} else if !json.Valid(parameters) {
			return nil, final("the parameters of tool %q are not valid JSON", tool.Name)
		}
		dst = append(dst, separator...)
		dst = appendString(append(dst, `{"type":"function","function":{"name":`...), tool.Name)
		dst = appendString(append(dst, `,"description":`...), tool.Description)
		dst = append(append(append(dst, `,"parameters":`...), parameters...), "}}"...)
		separator = ","
	}
	return append(dst, ']'), nil
}

// Append writes a comma before every message, so that pieces can simply be joined.
func (m *chatModel) Append(history []byte, messages ...Message) []byte {
	// A tool message cannot hold an image, and nothing may come between the
	// results of one reply, so their images follow the last one as a user message.
	var shown Message
	for i, message := range messages {
		switch message.Role {
		case RoleAssistant:
			history = m.appendAssistant(history, message)
		case RoleTool:
			text, images := m.showable(message)
			history = appendString(append(history, `,{"role":"tool","tool_call_id":`...), message.CallID)
			history = append(appendString(append(history, `,"content":`...), text), '}')
			if len(images) > 0 {
				shown.Text = addLine(shown.Text, fmt.Sprintf("<tool_images call=%q count=\"%d\"/>", message.CallID, len(images)))
				shown.Images = append(shown.Images, images...)
			}
			if lastResult := i+1 == len(messages) || messages[i+1].Role != RoleTool; lastResult && shown.Images != nil {
				history = appendUser(history, shown.Text, shown.Images)
				shown = Message{}
			}
		default:
			text, images := m.showable(message)
			history = appendUser(history, text, images)
		}
	}
	return history
}

// showable returns the images that the model can see, and the text with a note for each of the others.
func (m *chatModel) showable(message Message) (text string, images []Image) {
	text = message.Text
	for _, image := range message.Images {
		switch {
		case !m.vision:
			text = addLine(text, "[Image omitted: this model cannot see images.]")
		case len(image.Data) == 0:
			text = addLine(text, "[Image omitted: it is no longer available.]")
		case !slices.Contains(imageTypes, image.MimeType):
			text = addLine(text, "[Image omitted: only PNG, JPEG, GIF and WebP can be shown.]")
		default:
			images = append(images, image)
		}
	}
	return text, images
}

func addLine(text, line string) string {
	if text == "" {
		return line
	}
	return text + "\n" + line
}

func appendUser(dst []byte, text string, images []Image) []byte {
	dst = append(dst, `,{"role":"user","content":`...)
	if len(images) == 0 {
		return append(appendString(dst, text), '}')
	}
	start := len(dst)
	if text != "" {
		dst = append(appendString(append(dst, `,{"type":"text","text":`...), text), '}')
	}
	for _, image := range images {
		dst = append(dst, `,{"type":"image_url","image_url":{"url":"data:`+image.MimeType+`;base64,`...)
		dst = append(base64.StdEncoding.AppendEncode(dst, image.Data), `"}}`...)
	}
	dst[start] = '['
	return append(dst, "]}"...)
}

func (m *chatModel) appendAssistant(dst []byte, message Message) []byte {
	if message.Text == "" && len(message.Calls) == 0 { // providers refuse an empty one
		return dst
	}
	dst = append(dst, `,{"role":"assistant","content":`...)
	if message.Text == "" {
		dst = append(dst, "null"...)
	} else {
		dst = appendString(dst, message.Text)
	}
	dst = m.appendOpaque(dst, message.Opaque)
	if len(message.Calls) > 0 {
		dst = append(dst, `,"tool_calls":`...)
		start := len(dst)
		for _, call := range message.Calls {
			dst = m.appendCall(dst, call)
		}
		dst[start] = '['
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

func (m *chatModel) appendCall(dst []byte, call Call) []byte {
	if !isObject(call.Arguments) { // a call that the server made up has not been through Stream
		call.Arguments = "{}"
	}
	dst = appendString(append(dst, `,{"type":"function","id":`...), call.ID)
	dst = appendString(append(dst, `,"function":{"name":`...), legalName(call.Name))
	dst = append(appendString(append(dst, `,"arguments":`...), call.Arguments), '}')
	return append(m.appendOpaque(dst, call.Opaque), '}')
}

// appendOpaque adds the stored object's members to the object that dst has open.
func (m *chatModel) appendOpaque(dst []byte, opaque *Opaque) []byte {
	if opaque == nil || opaque.Format != m.format || opaque.Model != m.config.Model || len(opaque.Data) <= len("{}") {
		return dst
	}
	return append(append(dst, ','), opaque.Data[1:len(opaque.Data)-1]...)
}

// legalName keeps a name that a model invented, such as "files.read", from failing every later request.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" {
		return "unnamed"
	}
	return name[:min(len(name), maxToolName)]
}
