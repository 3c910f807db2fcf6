package llm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// From Gemini 3, thinking takes a level in place of a budget, and a call must come with its signature.
	levelsFrom = 30
	// unsigned is Google's stand-in for the signature of a call that the model did not make.
	unsigned = `,"thoughtSignature":"skip_thought_signature_validator"`
)

var (
	geminiBudgets = map[string]int{"minimal": 128, "low": 2048, "medium": 8192, "high": 24576, "xhigh": 24576, "max": 24576}
	geminiTools   = toolList{`,"tools":[{"functionDeclarations":[`, `{"name":`, `,"parametersJsonSchema":`, "}", "]}]"}
)

// gemini is Google's generateContent, wherever it is hosted. It caches prefixes unasked.
type gemini struct {
	*model
	path    string
	version int
	pro     bool
	// generation is the owner's generationConfig, which is merged so that it cannot drop the cap.
	generation settings
}

func openGemini(m *model, parent string) (format, error) {
	name := url.PathEscape(strings.TrimPrefix(m.Model, "models/"))
	g := gemini{model: m, path: parent + "/models/" + name + ":streamGenerateContent?alt=sse", version: geminiVersion(m.Model), pro: strings.Contains(name, "-pro")}
	var valid bool
	if g.generation, valid = parseSettings([]byte(cmp.Or(m.defaults["generationConfig"], m.defaults["generation_config"]))); !valid {
		return nil, errors.New("generationConfig in modelDefaults must be a JSON object")
	}
	switch {
	case g.pro && g.version == levelsFrom && m.effort != "":
		m.effort = nearest(m.effort, []string{"low", "high"})
	case g.pro || m.effort != "" || len(m.traits.efforts) == 0:
	case g.version < levelsFrom:
		m.effort = effortOff
	default: // thinking cannot be turned off, so it is turned down
		m.effort = m.traits.efforts[0]
	}
	return g, errors.Join(m.readCap(g.generation, "max_output_tokens"), m.readCap(g.generation, "maxOutputTokens"))
}

func (gemini) api() string { return "gemini" }

func (g gemini) decoder(a *attempt) decoder { return &geminiReply{blocks{attempt: a, model: g.model}} }

func (g gemini) encode(a *attempt) (outgoing, error) {
	generation := settings{"maxOutputTokens": strconv.Itoa(a.MaxOutputTokens)}
	if thinking := g.thinking(a); thinking != "" && g.generation["thinking_config"] == "" {
		generation["thinkingConfig"] = thinking
	}
	s := settings{"generationConfig": string(generation.appendUnder(nil, g.generation)) + "}"}
	body, err := g.appendTools(s.appendUnder(a.newBody(), g.defaults), a.Tools, geminiTools)
	if err != nil {
		return outgoing{}, err
	}
	if !isBlank(a.System) {
		body = append(appendString(append(body, `,"systemInstruction":{"parts":[{"text":`...), a.System), "}]}"...)
	}
	body, err = a.appendHistory(append(body, `,"contents":[`...), a.History, geminiMarks())
	return outgoing{path: g.path, body: append(body, "]}"...)}, err
}

// thinking asks for thoughts to be included, because they show that the model is at work.
func (g gemini) thinking(a *attempt) string {
	switch {
	case len(g.traits.efforts) == 0:
		return ""
	case g.effort == "" || a.noThinking:
		return `{"includeThoughts":true}`
	case g.effort == effortOff:
		return `{"thinkingBudget":0}`
	case g.version >= levelsFrom:
		return `{"includeThoughts":true,"thinkingLevel":` + quote(strings.ToUpper(g.effort)) + "}"
	}
	budget, least := geminiBudgets[g.effort], 128
	if g.pro && budget == geminiBudgets["high"] {
		budget = 32768
	}
	if strings.Contains(g.Model, "flash-lite") {
		least = 512
	}
	return fmt.Sprintf(`{"includeThoughts":true,"thinkingBudget":%d}`, max(least, min(budget, a.MaxOutputTokens-answerRoom)))
}

func (gemini) adapt(a *attempt, refusal *Error) {
	a.noState = a.noState || refusal.says("thought signature", "thought_signature")
	a.noThinking = a.noThinking || refusal.refuses("thinking level") // a model that the catalog does not know may lack one
}

// geminiMarks gives each result the name of its call, and its id if Gemini gave
// it one. A call's mark holds our id, a space, and those two as JSON members.
func geminiMarks() func([]byte, byte, []byte) []byte {
	calls := map[string][]byte{}
	return func(dst []byte, kind byte, payload []byte) []byte {
		id, members, _ := bytes.Cut(payload, []byte(" "))
		if kind == markCall {
			calls[string(id)] = members
		} else if members = calls[string(id)]; members == nil {
			members = []byte(`"name":"unnamed"`)
		}
		return append(dst, members...)
	}
}

// appendMessages puts the results of one reply in a message of their own, as Gemini demands.
func (g gemini) appendMessages(history []byte, messages []Message) []byte {
	messages = g.shown(messages)
	for i, message := range messages {
		switch message.Role {
		case RoleAssistant:
			history = g.appendReply(history, message)
		case RoleTool:
			if i == 0 || messages[i-1].Role != RoleTool {
				history = append(history, `,{"role":"user","parts":[`...)
			}
			history = appendMark(appendItem(history, `,{"functionResponse":{`), markResult, legalID(message.CallID, maxToolName))
			history = append(appendString(append(history, `,"response":{"output":`...), message.Text), "}}}"...)
			if i+1 == len(messages) || messages[i+1].Role != RoleTool {
				history = append(history, "]}"...)
			}
		default:
			history = appendString(append(history, `,{"role":"user","parts":[{"text":`...), filled(message.Text))
			for _, image := range message.Images {
				history = appendImage(history, image, `},{"inlineData":{"mimeType":"`+image.MimeType+`","data":"`, `"}`, `},{"text":`, "")
			}
			history = append(history, "}]}"...)
		}
	}
	return history
}

func (g gemini) appendReply(dst []byte, message Message) []byte {
	dst = append(dst, `,{"role":"model","parts":[`...)
	needsSignature := g.version >= levelsFrom
	for _, part := range g.partsOf(message) {
		with := gjson.Parse(part.with)
		signature := membersOf(pick(with, "thoughtSignature"))
		switch {
		case part.kind == stateBlock:
			dst = appendMark(dst, markState, ","+part.with)
		case part.kind == callBlock:
			members := `"name":` + quote(legalName(part.call.Name)) + membersOf(pick(with, "id"))
			dst = appendMark(appendItem(dst, `,{"functionCall":{`), markCall, legalID(part.call.ID, maxToolName)+" "+members)
			dst = appendMark(append(dst, `,"args":`+part.call.object()+"}"...), markState, signature)
			if needsSignature && signature == "" {
				dst = append(dst, unsigned...)
			} else if needsSignature {
				dst = appendMark(dst, markStandIn, unsigned)
			}
			dst, needsSignature = append(dst, '}'), false // only a reply's first call is signed
		case part.text != "":
			dst = append(appendMark(appendString(appendItem(dst, `,{"text":`), part.text), markState, signature), '}')
		}
	}
	return append(dst, "]}"...)
}
