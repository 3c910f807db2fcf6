package llm

import "github.com/tidwall/gjson"

// wantsTurns reports whether the model takes only a user and an assistant in
// turn, as the chat templates of Mistral and Gemma do.
func (e *Error) wantsTurns() bool {
	return e.says("roles must alternate", "unexpected role 'user' after role 'tool'", "successive user or assistant messages")
}

// inTurns rewrites a JSON list of messages for such a model. Its template does not
// count calls and their results as a turn, so a user cannot follow them directly.
// The user's messages are joined, since a reply between them would pass for the answer.
func inTurns(list string) []byte {
	out, usersTurn := []byte("["), true
	for messages := gjson.Parse(list).Array(); len(messages) > 0; {
		next, taken := messages[0].Raw, 1
		switch roleOf(messages[0]) {
		case RoleUser:
			for taken < len(messages) && roleOf(messages[taken]) == RoleUser {
				taken++
			}
			if !usersTurn {
				out = append(out, `,{"role":"assistant","content":"(I have the results.)"}`...)
			}
			next, usersTurn = joinUsers(messages[:taken]), false
		case RoleAssistant:
			if usersTurn {
				out = appendItem(out, `,{"role":"user","content":"(Go on.)"}`)
			}
			usersTurn = !messages[0].Get("tool_calls").Exists()
		}
		out, messages = appendItem(out, ","+next), messages[taken:]
	}
	return append(out, ']')
}

func roleOf(message gjson.Result) Role { return Role(message.Get("role").Str) }

// joinUsers keeps to a string unless there are images, since some templates take nothing else.
func joinUsers(messages []gjson.Result) string {
	var text []byte
	parts, plain := []byte("["), true
	for i, message := range messages {
		content := message.Get("content")
		if content.IsArray() {
			parts, plain = appendItem(parts, membersOf(content.Raw)), false
			continue
		}
		if i > 0 {
			text = append(text, "\n\n"...)
		}
		text, parts = append(text, content.Str...), appendItem(parts, `,{"type":"text","text":`+content.Raw+"}")
	}
	if plain {
		return `{"role":"user","content":` + quote(string(text)) + "}"
	}
	return `{"role":"user","content":` + string(parts) + "]}"
}
