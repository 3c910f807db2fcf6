package demo

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	wordPause = 40 * time.Millisecond // slow enough to watch
	notePath  = "~/memory/launch.md"
	// stallAfter is the word after which the model waits for its caller to be killed.
	stallAfter = "back "
)

// scriptedModel is a Chat Completions endpoint that saves a note, reads it back
// and quotes it. It takes its place in the script from the history it is sent.
type scriptedModel struct {
	url     string
	server  *http.Server
	stalled chan struct{}
	resumed atomic.Bool
}

func startModel() (*scriptedModel, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &scriptedModel{url: "http://" + listener.Addr().String(), stalled: make(chan struct{})}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /chat/completions", m.answer)
	m.server = &http.Server{Handler: routes, ReadHeaderTimeout: patience}
	go func() { _ = m.server.Serve(listener) }() // a failure shows as a failed turn
	return m, nil
}

type object = map[string]any

// nextLine returns what to say, and the tool to call, after these tool results.
func nextLine(results []string) (text, tool string, input object) {
	switch len(results) {
	case 0:
		return "I will put that in my memory.", "write", object{"address": notePath, "content": "The launch is on Thursday."}
	case 1:
		return "Saved. Let me read it back to be sure that it is there.", "read", object{"address": notePath}
	}
	var file struct{ Content string }
	if json.Unmarshal([]byte(results[1]), &file) != nil || file.Content == "" {
		return "My note is gone.", "", nil
	}
	return "My memory says: " + file.Content, "", nil
}

func (m *scriptedModel) answer(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct{ Role, Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var results []string
	for _, message := range request.Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	text, tool, input := nextLine(results)

	w.Header().Set("Content-Type", "text/event-stream")
	for word := range strings.SplitAfterSeq(text, " ") {
		send(w, object{"delta": object{"content": word}})
		time.Sleep(wordPause)
		if word == stallAfter && !m.resumed.Swap(true) {
			close(m.stalled)
			<-r.Context().Done()
			return
		}
	}
	if tool == "" {
		send(w, object{"delta": object{}, "finish_reason": "stop"})
	} else {
		call := object{"index": 0, "id": "call-" + tool, "type": "function", "function": object{"name": tool, "arguments": encode(input)}}
		send(w, object{"delta": object{"tool_calls": []object{call}}, "finish_reason": "tool_calls"})
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

// send ignores errors, which mean that the caller is gone.
func send(w http.ResponseWriter, choice object) {
	_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(object{"choices": []object{choice}}))
	_ = http.NewResponseController(w).Flush()
}

func encode(value object) string {
	text, _ := json.Marshal(value) // strings and numbers always encode
	return string(text)
}
