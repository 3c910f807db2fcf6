// Package agentfile reads and writes the YAML file that describes an agent with its
// tools and triggers. Its fields are those of the API's types, so it gains what they gain.
//
// A value is read by the type of its field and not by YAML's guess, so 09:00 and no are
// text where text belongs, and "5" is a number where a number does.
package agentfile

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/seed-agents/seed-agents/app/internal/exit"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
)

// Content is what a file says.
type Content struct {
	Agent    api.AgentDefinition `json:"agent"`
	Tools    []api.AuthoredTool  `json:"tools,omitempty"`
	Triggers []api.TriggerInput  `json:"triggers,omitempty"`
}

// File is Content that knows where each part of it was written.
type File struct {
	Content
	name string
	// lines has the line of each path, such as "triggers[0].source".
	lines map[string]int
}

// Parse reads a file, which errors call by name. The fields of model that are set
// replace the agent's. Every error has the status exit.BadInput.
func Parse(name string, data []byte, model api.ModelRef) (*File, error) {
	f := &File{name: name, lines: map[string]int{"": 1}}
	root, err := f.parseYAML(data)
	if err != nil {
		return nil, err
	}
	r := reader{File: f}
	value := r.value(root, reflect.TypeFor[Content](), "")
	if len(r.faults) > 0 {
		return nil, errors.Join(r.faults...)
	}
	top, _ := value.(map[string]any)
	if agent, ok := top["agent"].(map[string]any); ok {
		for field, given := range map[string]string{"modelProvider": model.Provider, "model": model.Model} {
			if given != "" {
				agent[field] = given
			}
		}
	}
	encoded, err := dagcbor.Marshal(value)
	if err == nil {
		err = api.Decode(encoded, &f.Content)
	}
	if err != nil {
		return nil, exit.Errorf(exit.BadInput, "%s", f.Place("", err.Error()))
	}
	return f, nil
}

var leadingPath = regexp.MustCompile(`^\w+(\.\w+|\[\d+\])*`)

// Place gives a message about a part of the file its name and line. If the message
// starts with the path of a field in that part, the line is that field's.
func (f *File) Place(part, message string) string {
	field := leadingPath.FindString(message)
	path := join(part, field)
	switch _, written := f.lines[path]; {
	case part == "":
	case written || strings.ContainsAny(field, ".["):
		message = part + "." + message
	default:
		path, message = part, part+": "+message
	}
	for f.lines[path] == 0 {
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
	return fmt.Sprintf("%s:%d: %s", f.name, f.lines[path], message)
}

func (f *File) errorAt(line int, format string, args ...any) error {
	return exit.Errorf(exit.BadInput, "%s:%d: %s", f.name, line, fmt.Sprintf(format, args...))
}

func join(path, field string) string { return strings.TrimPrefix(path+"."+field, ".") }
