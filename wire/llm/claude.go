package llm

import (
	"bytes"
	"fmt"
	"strconv"
)

const (
	ephemeral  = `{"type":"ephemeral"}`
	breakpoint = `,"cache_control":` + ephemeral

	// From Claude 4.6, thinking takes an effort in place of a budget.
	adaptiveFrom = 46
	// From Claude 4.7, a request can ask to drop thinking whose conversation has
	// changed since, as it does when a tool is promoted. Otherwise that can be a 400.
	bindingFrom = 47
	bindingBeta = "thinking-binding-controls-2026-08-01"

	minClaudeBudget = 1024
	// answerRoom is the part of the cap that a thinking budget leaves for the answer.
	answerRoom      = 1024
	maxClaudeCallID = 64
	// maxClaudeImage is 5 MiB in base64.
	maxClaudeImage = 5 << 20 / 4 * 3
)

var (
	claudeBudgets = map[string]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 15360, "xhigh": 31744, "max": 62976}
	claudeTools   = toolList{`,"tools":[`, `{"name":`, `,"input_schema":`, "}", "]"}
)

// claude is Anthropic's Messages API, wherever it is hosted.
type claude struct {
	*model
	version int
	// address adds what the host wants in the body, and says where the request goes.
	address func(s settings, beta string) outgoing
}

func openClaude(m *model, address func(settings, string) outgoing) format {
	c := claude{model: m, version: claudeVersion(m.Model), address: address}
	if m.turnOffUnlessSet(); m.effort == "minimal" && c.version >= adaptiveFrom {
		m.effort = "low"
	}
	return c
}

func (claude) api() string { return "messages" }

func (c claude) decoder(a *attempt) decoder {
	return &claudeReply{blocks: blocks{attempt: a, model: c.model}}
}

func (c claude) encode(a *attempt) (outgoing, error) {
	s := settings{"max_tokens": strconv.Itoa(a.MaxOutputTokens)}
	out := c.address(s, c.setThinking(a, s))
	body, err := c.appendTools(s.appendUnder(a.newBody(), c.defaults), a.Tools, claudeTools)
	if err != nil {
		return out, err
	}
	if !isBlank(a.System) {
		body = appendString(append(body, `,"system":[{"type":"text","text":`...), a.System)
		if a.CacheKey != "" { // the tools come before it, and the agent's other sessions share both
			body = append(body, breakpoint...)
		}
		body = append(body, "}]"...)
	}
	body, err = a.appendHistory(append(body, `,"messages":[`...), a.History, claudeMarks(a))
	out.body = append(body, "]}"...)
	return out, err
}

// setThinking returns the beta feature that its settings need, if any.
func (c claude) setThinking(a *attempt, s settings) (beta string) {
	budget := min(claudeBudgets[c.effort], a.MaxOutputTokens-answerRoom)
	switch {
	case len(c.traits.efforts) == 0:
	case c.version < adaptiveFrom && budget >= minClaudeBudget && !a.noThinking:
		s["thinking"] = fmt.Sprintf(`{"type":"enabled","budget_tokens":%d}`, budget)
	case c.version < adaptiveFrom || c.effort == effortOff:
		s["thinking"] = `{"type":"disabled"}`
	default:
		s["thinking"] = `{"type":"adaptive"}`
		if c.version >= bindingFrom && !a.noBinding {
			// The summary shows progress, where these models would think in silence.
			s["thinking"] = `{"type":"adaptive","display":"summarized","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
			beta = bindingBeta
		}
		if c.effort != "" {
			s["output_config"] = `{"effort":` + quote(c.effort) + "}"
		}
	}
	return beta
}

func (claude) adapt(a *attempt, refusal *Error) {
	switch {
	case refusal.says("signature", "cannot be modified", "invalid `data`") && refusal.says("thinking"):
		a.noState = true
	case refusal.says("expected `thinking`", "must start with a thinking block"):
		a.noState, a.noThinking = true, true
	case refusal.says("block_binding", bindingBeta, "beta flag"):
		a.noBinding = true
	}
}

// claudeMarks resolves a history's marks. It puts a breakpoint at the end of
// this request and at the end of the one before, which the provider would not
// find behind many calls. It also renames a call whose id has been used, since
// Claude wants each once in a conversation and other models repeat theirs.
func claudeMarks(a *attempt) func([]byte, byte, []byte) []byte {
	var breakpoints int
	for _, piece := range a.History {
		breakpoints += bytes.Count(piece, []byte{markEdge, markBreakpoint, markEdge})
	}
	uses := map[string]int{}
	return func(dst []byte, kind byte, id []byte) []byte {
		if kind == markBreakpoint {
			if breakpoints--; breakpoints < 2 && a.CacheKey != "" {
				dst = append(dst, breakpoint...)
			}
			return dst
		}
		if kind == markCall {
			uses[string(id)]++
		}
		if use := uses[string(id)]; use > 1 {
			return appendString(dst, legalID(fmt.Sprintf("%s#%d", id, use), maxClaudeCallID))
		}
		return appendString(dst, string(id))
	}
}

// appendMessages joins the results and the user messages between two replies into one message.
func (c claude) appendMessages(history []byte, messages []Message) []byte {
	messages = c.shown(messages)
	for i, message := range messages {
		if message.Role == RoleAssistant {
			history = c.appendReply(history, message)
			continue
		}
		if i == 0 || messages[i-1].Role == RoleAssistant {
			history = append(history, `,{"role":"user","content":[`...)
		} else {
			history = append(history, "},"...)
		}
		if history = appendClaudeInput(history, message); i+1 == len(messages) || messages[i+1].Role == RoleAssistant {
			history = append(appendMark(history, markBreakpoint, ""), "}]}"...)
		}
	}
	return history
}

// appendClaudeInput leaves its last block open.
func appendClaudeInput(dst []byte, message Message) []byte {
	if message.Role == RoleTool {
		dst = appendMark(append(dst, `{"type":"tool_result","tool_use_id":`...), markResult, legalID(message.CallID, maxClaudeCallID))
		return appendString(append(dst, `,"content":`...), message.Text)
	}
	dst = appendString(append(dst, `{"type":"text","text":`...), filled(message.Text))
	for _, image := range message.Images {
		source := `},{"type":"image","source":{"type":"base64","media_type":"` + image.MimeType + `","data":"`
		dst = appendImage(dst, image, source, `"}`, `},{"type":"text","text":`, "")
	}
	return dst
}

func (c claude) appendReply(dst []byte, message Message) []byte {
	dst = append(dst, `,{"role":"assistant","content":[`...)
	for _, part := range withoutLooseEnds(c.partsOf(message)) {
		switch part.kind {
		case stateBlock:
			dst = appendMark(dst, markState, ","+part.with)
		case callBlock:
			dst = appendMark(appendItem(dst, `,{"type":"tool_use","id":`), markCall, legalID(part.call.ID, maxClaudeCallID))
			dst = appendString(append(dst, `,"name":`...), legalName(part.call.Name))
			dst = append(dst, `,"input":`+part.call.object()+"}"...)
		default:
			dst = append(appendString(appendItem(dst, `,{"type":"text","text":`), part.text), '}')
		}
	}
	return append(dst, "]}"...)
}
