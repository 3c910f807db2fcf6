package publish

import (
	"context"
	"embed"
	"errors"
	"strings"

	"github.com/seed-agents/seed-agents/exec/tool"
	"github.com/seed-agents/seed-agents/exec/verbs"
	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/publishing"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/dagcbor"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
)

// Publisher writes to one site.
type Publisher struct {
	DB    *database.DB
	Vault *secrets.Vault
	Site  *site.Client
	// QuotaMiB is each account's storage quota, or zero for none. Drafts count against it.
	QuotaMiB int
}

//go:embed guides/*.md
var guideFiles embed.FS

func guides(topics ...string) map[string]string {
	pages := map[string]string{}
	for _, topic := range topics {
		page, _ := guideFiles.ReadFile("guides/" + topic + ".md") // a test reads each
		pages[topic] = string(page)
	}
	return pages
}

// Documents adds write to the hm:// address, and has its read note which version
// of a document the caller has seen.
func (p *Publisher) Documents(address verbs.Address) verbs.Address {
	address.Guides = guides("documents", "comments", "capabilities", "contacts", "profiles", "drafts")
	address.Write = &verbs.Handler{
		Class: tool.Keyed, DryRuns: true, Plan: granted(p.planCommand),
		Help: "hm://<account>/<path>: publish or comment. First read ~/tools/write/documents or ~/tools/write/comments.",
		Details: "options.action is document (the default), update, comment, move, fork, redirect, delete, or a dotted command. " +
			"Every action takes options.signer, options.skipLinkCheck and options.input, and dryRun checks it without publishing. " +
			"The guides documents, comments, capabilities, contacts, profiles and drafts have the rest.",
	}
	return p.Watching(address)
}

// Files adds write to the ipfs:// address.
func (p *Publisher) Files(address verbs.Address) verbs.Address {
	address.Guides = guides("ipfs")
	address.Write = &verbs.Handler{
		Class: tool.Keyed, DryRuns: true, Plan: granted(p.planFile),
		Help: "ipfs://: publish the file at options.fromPath or options.fromAttachment.",
	}
	return address
}

func granted(plan func(verbs.Request) (tool.Operation, error)) func(verbs.Request) (tool.Operation, error) {
	return func(r verbs.Request) (tool.Operation, error) {
		if !tool.Granted(r.Definition, tool.GrantPublish) {
			return tool.Operation{}, errors.New("this agent lacks the publish grant, which its owner or a writer can add to its tools")
		}
		return plan(r)
	}
}

func invalid(format string, args ...any) error {
	return tool.Refusef(tool.CodeInvalidInput, format, args...)
}

// keyed is the operation that sends what prepare signs. A dry run stops after prepare.
func (j *job) keyed(prepare func(*job, context.Context) error) tool.Operation {
	if j.DryRun {
		return tool.Operation{Class: tool.Repeatable, Perform: func(ctx context.Context, _ []byte) (any, error) {
			err := prepare(j, ctx)
			return j.dryResult(), err
		}}
	}
	var stored intent
	return tool.Operation{
		Prepare: func(ctx context.Context) ([]byte, error) {
			if err := prepare(j, ctx); err != nil {
				return nil, err
			}
			return dagcbor.Marshal(j.intent)
		},
		Pin: func(tx *database.Tx) error {
			if len(j.files) == 0 {
				return nil
			}
			return publishing.Pin(tx, j.Account, j.ID, j.files)
		},
		Perform: func(ctx context.Context, prepared []byte) (any, error) {
			if err := dagcbor.Unmarshal(prepared, &stored); err != nil {
				return nil, err
			}
			return nil, j.deliver(ctx, &stored)
		},
		Commit: func(tx *database.Tx) (any, error) { return report{stored}, j.remember(tx, stored) },
	}
}

// webURL is where a browser finds an hm URL on the site.
func (p *Publisher) webURL(address string) string {
	return strings.TrimRight(p.Site.URL, "/") + "/hm/" + strings.TrimPrefix(address, "hm://")
}
