package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/wire/api"
)

const prefix = "~/tools"

const guide = `write ~/tools/<name> saves a tool of your own, which every session of this agent can then call. The name is 2 to 64 of a-z, 0-9, _ and -, starting with a letter. Writing it again replaces it, and options.delete: true removes it.

Give an object as options.tool, or as JSON in content:
- description (required): what it does and when to use it. Its first sentence is listed, unless you give summary.
- source (required): the code, up to 256 KiB.
- runtime: "typescript" (the default) or "python".
- input, output: JSON Schemas, which are enforced. The root of input has "type": "object".

TypeScript: export default async function (input) { return {sum: input.a + input.b} }
Python: def main(input): return {"sum": input["a"] + input["b"]}

It runs in the sandbox of execute, with your memory as its working directory. The value that it returns must be JSON, and what it prints comes back as logs.`

// Address returns ~/tools.
func (b *Box) Address() verbs.Address {
	return verbs.Address{
		Prefix: prefix, Guides: map[string]string{"tools": guide},
		Read: &verbs.Handler{
			Class: tool.Repeatable, Exempt: true, Plan: b.planRead,
			Help:    "~/tools/<name>: the full contract of a tool or callable; ~/tools lists them.",
			Details: "~/tools/write/<topic> is a guide to one kind of write. An unknown name lists those that contain it. options.offset skips that many callables of a list.",
		},
		Write: &verbs.Handler{
			Class: tool.Atomic, Plan: b.planWrite,
			Help: "~/tools/<name>: a tool of your own, in TypeScript or Python. Read ~/tools/write/tools first.",
		},
	}
}

func nameOf(r verbs.Request) string { return strings.Trim(r.Rest, `/\`) }

func (b *Box) planRead(r verbs.Request) (tool.Operation, error) {
	var options struct {
		Offset int `json:"offset"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	shelf, name := b.shelfOf(r.Call), nameOf(r)
	verbName, topic, _ := strings.Cut(name, "/")
	if verb := b.verb(verbName); verb != nil {
		return tool.Repeat(func(context.Context) (any, error) { return verbPage(*verb, topic), nil }), nil
	}
	c, err := database.Get(context.Background(), b.DB, func(q database.Reader) (*tool.Callable, error) { return b.find(q, shelf.agent, name) })
	if c == nil || !shelf.holds(*c) {
		return tool.Repeat(func(ctx context.Context) (any, error) {
			return database.Get(ctx, b.DB, func(q database.Reader) (any, error) { return shelf.listing(q, name, max(options.Offset, 0)) })
		}), err
	}
	operation := tool.Repeat(func(context.Context) (any, error) { return shelf.contract(*c, true) })
	operation.Promotes = c.Name
	return operation, err
}

type savedOutput struct {
	Summary string `json:"summary"`
	Name    string `json:"name"`
	CID     string `json:"cid"`
	Kind    string `json:"kind"`
}

type deletedOutput struct {
	Summary string `json:"summary"`
	Name    string `json:"name"`
	Deleted bool   `json:"deleted"`
}

func (b *Box) planWrite(r verbs.Request) (tool.Operation, error) {
	var options struct {
		Tool   json.RawMessage `json:"tool"`
		Delete bool            `json:"delete"`
	}
	if err := tool.Decode("options", r.Options, &options); err != nil {
		return tool.Operation{}, err
	}
	shelf, name, content := b.shelfOf(r.Call), nameOf(r), strings.TrimSpace(*cmp.Or(r.Content, new(string)))
	by := api.AuditEntry{Details: map[string]string{"runId": r.RunID}}
	switch {
	case r.Policy.MemoryPaths != nil || r.Policy.Hosts != nil:
		return tool.Operation{}, errors.New("this run's policy limits its memory or hosts, so it cannot change tools, which run without those limits")
	case !tool.Permits(api.ToolPolicy{}, r.Policy, tool.Document{Name: name, Kind: tool.KindAuthored}.Permission()):
		return tool.Operation{}, errors.New("this run was delegated without execute or that tool, so it cannot change code that other runs would execute")
	case options.Delete && (content != "" || options.Tool != nil) || content != "" && options.Tool != nil:
		return tool.Operation{}, errors.New("give only one of content, options.tool and options.delete")
	case options.Delete:
		return tool.Operation{Local: true, Commit: func(tx *database.Tx) (any, error) {
			deleted, err := b.Delete(tx, shelf.agent, name, by)
			if !deleted {
				return deletedOutput{"There is no tool " + name + " to delete", name, false}, err
			}
			return deletedOutput{"Deleted the tool " + name, name, true}, err
		}}, nil
	}

	var draft Draft
	field, given := "options.tool", options.Tool
	if given == nil {
		field, given = "content", []byte(cmp.Or(content, "0"))
	}
	err := tool.Decode(field, given, &draft)
	var d tool.Document
	if err == nil {
		d, err = b.Check(name, draft)
	}
	if err != nil {
		return tool.Operation{}, fmt.Errorf("%w. Nothing was saved; see %s/write/tools", err, prefix)
	}
	return tool.Operation{Local: true, Commit: func(tx *database.Tx) (any, error) {
		info, err := b.Save(tx, shelf.agent, d, "", by)
		summary := "Saved the tool " + name
		if !granted(shelf.agent, tool.Callable{Document: d}) {
			summary += ", which cannot run until this agent is granted execute or that name"
		}
		return savedOutput{summary, name, info.CID, info.Kind}, err
	}}, nil
}
