package verbs

import (
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/runtools"
	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/wire/api"
)

// Ask is the address at which a run asks a question, or answers its child's.
func Ask() Address {
	return Address{Prefix: "ask:", Write: &Handler{
		Class: tool.Atomic, Plan: planAsk,
		Help: "ask:person, ask:parent: content is a question, and the result its answer. options: {options: [...], recommendation, " +
			"default (what you do without an answer), timeoutMs, wait: false to go on meanwhile}. ask:<id> answers a child's.",
	}}
}

func planAsk(r Request) (tool.Operation, error) {
	text, err := message(r)
	if err != nil {
		return tool.Operation{}, err
	}
	if r.Rest != api.AskPerson && r.Rest != api.AskParent {
		return tool.Operation{Request: runtools.Answer{QuestionID: r.Rest, Text: text}}, tool.Decode("options", r.Options, &struct{}{})
	}
	question, err := runtools.ReadQuestion("options", r.Options, runtools.Question{To: r.Rest, Question: text})
	return tool.Operation{Request: question}, err
}

func message(r Request) (string, error) {
	if r.Content == nil || strings.TrimSpace(*r.Content) == "" || len(*r.Content) > runtools.MaxMessageBytes {
		return "", fmt.Errorf("content must have 1 to %d bytes", runtools.MaxMessageBytes)
	}
	return strings.TrimSpace(*r.Content), nil
}
