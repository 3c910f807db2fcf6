package llm

import (
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"strconv"
)

const (
	minResponsesOutput = 16
	maxResponsesCallID = 64
	maxResponseID      = 1024
)

// Without "strict", the API tries to make every property required.
var responsesTools = toolList{`,"tools":[`, `{"type":"function","strict":false,"name":`, `,"parameters":`, "}", "]"}

// responses is OpenAI's Responses API.
type responses struct {
	*model
	// summaries asks for summaries of reasoning, which show that a silent model is at work.
	summaries bool
}

func (*responses) api() string { return "responses" }

func (r *responses) decoder(a *attempt) decoder {
	return &responsesReply{blocks: blocks{attempt: a, model: r.model}, format: r}
}

func (r *responses) encode(a *attempt) (outgoing, error) {
	out := outgoing{openAI: true, path: "/responses"}
	if a.MaxOutputTokens < minResponsesOutput {
		return out, &Error{Message: fmt.Sprintf("the provider needs room for at least %d output tokens", minResponsesOutput), Kind: OutputLimit}
	}
	s := r.settings(a)
	// As the first item, the system prompt is part of the prefix that is cached and stored.
	system := a.System
	if r.SignIn != nil {
		s["instructions"], system = quote(filled(system)), ""
		out.header = http.Header{"Accept": {"text/event-stream"}, "Openai-Beta": {"responses=experimental"}}
		if a.CacheKey != "" {
			out.header.Set("Session-Id", a.CacheKey)
		}
	}
	body, err := r.appendTools(s.appendUnder(a.newBody(), r.defaults), a.Tools, responsesTools)
	if err != nil {
		return out, err
	}
	body = append(body, `,"input":[`...)
	start := len(body)
	if system != "" {
		body = append(appendString(append(body, `{"role":"system","content":`...), system), '}')
	}
	if body, err = a.appendHistory(body, a.History, nil); err != nil {
		return out, err
	}
	a.input = body[start:]
	out.body = append(body, "]}"...)
	if last, usable := r.lastStored(a); usable {
		a.continued = true
		out.body = fmt.Appendf(nil, `%s%s],"previous_response_id":%s}`, body[:start], a.input[last.length+len(","):], quote(last.id))
	}
	return out, nil
}

func (r *responses) settings(a *attempt) settings {
	s := settings{"model": quote(r.Model), "stream": "true", "store": strconv.FormatBool(r.stores(a))}
	if !a.noCap {
		s["max_output_tokens"] = strconv.Itoa(a.MaxOutputTokens)
	}
	if a.CacheKey != "" {
		s["prompt_cache_key"] = quote(a.CacheKey)
	}
	if len(r.traits.efforts) > 0 {
		s["include"] = `["reasoning.encrypted_content"]`
	}
	if effort := a.effortFor(r.model); effort != "" && effort != effortOff && r.summaries && !a.noSummary {
		s["reasoning"] = `{"effort":` + quote(effort) + `,"summary":"auto"}`
	} else if effort != "" {
		s["reasoning"] = `{"effort":` + quote(effort) + `}`
	}
	return s
}

func (r *responses) adapt(a *attempt, refusal *Error) {
	a.learnEfforts(refusal)
	// Providers word a lost response in many ways, and the full history is always right.
	a.fullHistory = a.fullHistory || a.continued
	a.noCap = a.noCap || refusal.refuses("max_output_tokens")
	a.noSummary = a.noSummary || refusal.says("reasoning.summary", "reasoning summaries")
	a.noState = a.noState || refusal.says("invalid_encrypted_content", "decrypt", "item with id", "without its required")
}

// storedResponse is the end of a conversation that the provider holds.
type storedResponse struct {
	id string
	// length and sum are those of the input that it stands for, its own output included.
	length int
	sum    uint64
}

var inputSeed = maphash.MakeSeed()

func (r *responses) stores(a *attempt) bool { return r.StoreResponses && a.CacheKey != "" }

// lastStored returns the conversation's last response, if the input is all of that and more.
func (r *responses) lastStored(a *attempt) (last storedResponse, usable bool) {
	if !r.stores(a) || a.fullHistory {
		return last, false
	}
	last = recall[storedResponse](r.Memory, r.keyFor("response", r.Model, a.CacheKey))
	return last, last.id != "" && last.length < len(a.input) && maphash.Bytes(inputSeed, a.input[:last.length]) == last.sum
}

func (r *responses) keepStored(a *attempt, id string, reply Message) {
	input, err := a.appendHistory(slices.Clip(a.input), [][]byte{r.appendReply(nil, reply)}, nil)
	if err == nil {
		r.Memory.keep(r.keyFor("response", r.Model, a.CacheKey), storedResponse{id, len(input), maphash.Bytes(inputSeed, input)})
	}
}

func (r *responses) appendMessages(history []byte, messages []Message) []byte {
	for _, message := range r.shown(messages) {
		switch message.Role {
		case RoleAssistant:
			history = r.appendReply(history, message)
		case RoleTool:
			history = appendString(append(history, `,{"type":"function_call_output","call_id":`...), legalID(message.CallID, maxResponsesCallID))
			history = append(appendString(append(history, `,"output":`...), message.Text), '}')
		default:
			history = appendString(append(history, `,{"role":"user","content":[{"type":"input_text","text":`...), message.Text)
			for _, image := range message.Images {
				history = appendImage(history, image, `},{"type":"input_image","detail":"auto","image_url":`+image.urlStart(), `"`, `},{"type":"input_text","text":`, "")
			}
			history = append(history, "}]}"...)
		}
	}
	return history
}

// appendReply counts an item's id as state, since the API refuses one without the reasoning that came before it.
func (r *responses) appendReply(dst []byte, message Message) []byte {
	for _, part := range withoutLooseEnds(r.partsOf(message)) {
		switch part.kind {
		case stateBlock:
			dst = appendMark(dst, markState, ","+part.with)
			continue
		case callBlock:
			dst = appendString(append(dst, `,{"type":"function_call","call_id":`...), legalID(part.call.ID, maxResponsesCallID))
			dst = appendString(append(dst, `,"name":`...), legalName(part.call.Name))
			dst = appendString(append(dst, `,"arguments":`...), part.call.object())
		default:
			dst = append(dst, `,{"type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":`...)
			dst = append(appendString(dst, part.text), `,"annotations":[]}]`...)
		}
		dst = append(appendMark(dst, markState, membersOf(part.with)), '}')
	}
	return dst
}
