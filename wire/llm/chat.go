package llm

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"strings"
)

const (
	chatPath = "/chat/completions"

	oldCapField = "max_tokens"
	newCapField = "max_completion_tokens"
)

var chatTools = toolList{`,"tools":[`, `{"type":"function","function":{"name":`, `,"parameters":`, "}}", "]"}

// chat is Chat Completions, with the ways in which its servers differ.
type chat struct {
	*model
	// capName is the name of the cap. A server that knows only the other may ignore it.
	capName string
	// tune adds the provider's own settings and headers. Without it, an effort is sent as reasoning_effort.
	tune func(*attempt, settings, http.Header)
	// refusesReasoning is for a provider that streams reasoning and does not take it back.
	refusesReasoning bool
	// needsReasoning is for one that wants the field on every reply, even another model's.
	needsReasoning bool
	// maxCallID, if set, is the longest id that the provider takes.
	maxCallID int
}

func (chat) api() string { return "chat" }

func (c chat) decoder(a *attempt) decoder { return &chatReply{answer: &a.answer, model: c.model} }

func (c chat) encode(a *attempt) (outgoing, error) {
	out := outgoing{openAI: true, path: chatPath, header: http.Header{}}
	s := settings{"model": quote(c.Model), "stream": "true", c.nameOfCap(a): strconv.Itoa(a.MaxOutputTokens)}
	if !a.noUsageOption {
		s["stream_options"] = `{"include_usage":true}`
	}
	if effort := a.effortFor(c.model); effort != "" {
		s["reasoning_effort"] = quote(effort)
	}
	if c.tune != nil {
		c.tune(a, s, out.header)
	}
	body, err := c.appendTools(s.appendUnder(a.newBody(), c.defaults), a.Tools, chatTools)
	if err != nil {
		return out, err
	}
	body = append(body, `,"messages":[`...)
	list := len(body) - len("[")
	if a.System != "" {
		body = append(appendString(append(body, `{"role":"system","content":`...), a.System), '}')
	}
	body, err = a.appendHistory(body, a.History, nil)
	if body = append(body, ']'); a.inTurns {
		body = append(body[:list], inTurns(string(body[list:]))...)
	}
	out.body = append(body, '}')
	return out, err
}

// nameOfCap picks one name, since providers refuse both at once.
func (c chat) nameOfCap(a *attempt) string {
	name := c.capName
	if c.capField == oldCapField || c.capField == newCapField {
		name = c.capField
	}
	if (name == oldCapField) != a.otherCap {
		return oldCapField
	}
	return newCapField
}

func (c chat) adapt(a *attempt, refusal *Error) {
	a.learnEfforts(refusal)
	a.otherCap = a.otherCap || refusal.refuses(c.nameOfCap(a))
	a.inTurns = a.inTurns || refusal.wantsTurns()
	a.noUsageOption = a.noUsageOption || refusal.refuses("stream_options")
	a.noEcho = a.noEcho || refusal.says("messages") && refusal.refuses("reasoning", "extra_content")
	a.noState = a.noState || refusal.says("signature") && refusal.says("invalid", "corrupted", "not valid")
}

func (c chat) appendMessages(history []byte, messages []Message) []byte {
	for _, message := range c.shown(messages) {
		switch message.Role {
		case RoleAssistant:
			history = c.appendReply(history, message)
		case RoleTool:
			history = c.appendID(append(history, `,{"role":"tool","tool_call_id":`...), message.CallID)
			history = append(appendString(append(history, `,"content":`...), message.Text), '}')
		default:
			history = c.appendUser(history, message)
		}
	}
	return history
}

// appendID keeps an id as it is where it can: some models read their own numbering from it.
func (c chat) appendID(dst []byte, id string) []byte {
	if len(id) > cmp.Or(c.maxCallID, math.MaxInt) {
		id = legalID(id, c.maxCallID)
	}
	return appendString(dst, id)
}

func (chat) appendUser(dst []byte, message Message) []byte {
	dst = append(dst, `,{"role":"user","content":`...)
	if len(message.Images) == 0 {
		return append(appendString(dst, message.Text), '}')
	}
	dst = append(dst, '[')
	if message.Text != "" {
		dst = append(appendString(append(dst, `{"type":"text","text":`...), message.Text), '}')
	}
	for _, image := range message.Images {
		dst = appendImage(dst, image, `,{"type":"image_url","image_url":{"url":`+image.urlStart(), `"}}`, `,{"type":"text","text":`, "}")
	}
	return append(dst, "]}"...)
}

func (c chat) appendReply(dst []byte, message Message) []byte {
	dst = append(dst, `,{"role":"assistant","content":`...)
	thinking, state := cutInline(c.stateMembers(message.Opaque))
	if thinking+message.Text == "" {
		dst = append(dst, "null"...)
	} else {
		dst = appendString(dst, thinking+message.Text)
	}
	dst = appendMark(dst, markState, state)
	if c.needsReasoning && !strings.HasPrefix(state, `,"reasoning_content":`) {
		dst = appendMark(dst, markState, `,"reasoning_content":""`)
	}
	if len(message.Calls) > 0 {
		dst = append(dst, `,"tool_calls":[`...)
		for _, call := range message.Calls {
			dst = c.appendID(appendItem(dst, `,{"type":"function","id":`), call.ID)
			dst = appendString(append(dst, `,"function":{"name":`...), legalName(call.Name))
			dst = append(appendString(append(dst, `,"arguments":`...), call.object()), '}')
			dst = append(appendMark(dst, markState, c.stateMembers(call.Opaque)), '}')
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

func (c chat) stateMembers(opaque *Opaque) string {
	if c.refusesReasoning {
		return ""
	}
	return membersOf(c.ownState(opaque))
}
