package mcptools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/store"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/mcpclient"
)

const (
	// maxAccountToolBytes bounds the stored tools of an account's servers, which are listed without paging.
	maxAccountToolBytes = 32 << 20
	maxWarningBytes     = 2000
)

// Refresh discovers the tools of one of account's servers. A server that fails is
// no error: its status says so, and its last tools stay.
func (d *Directory) Refresh(ctx context.Context, account, name string) error {
	s, err := d.load(ctx, account, name)
	if err != nil {
		return err
	}
	return d.discover(ctx, s)
}

// unlisted opens a connection for a caller that lists its tools itself.
type unlisted struct{ link }

func (u unlisted) Open(ctx context.Context) (*mcpclient.Conn, error) {
	return u.target.Connect(ctx, u.Version)
}

func (d *Directory) discover(ctx context.Context, s server) error {
	var listing mcpclient.Listing
	l, err := d.linkTo(ctx, s, "")
	if err == nil {
		err = d.pool.Use(ctx, l.slot, unlisted{l}, func(conn *mcpclient.Conn) (err error) {
			listing, err = conn.Tools(ctx)
			return err
		})
	}
	if !s.Plugin {
		d.pool.Retire(func(slot mcpclient.Slot) bool { return slot == l.slot })
	}
	return d.record(ctx, s, listing, err)
}

// record stores a discovery, unless the server was saved again or deleted meanwhile.
func (d *Directory) record(ctx context.Context, s server, listing mcpclient.Listing, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	found := catalogOf(listing)
	return d.DB.Write(ctx, func(tx *database.Tx) error {
		if s.Plugin {
			if err := store.AddPlugin(tx, s.Account, s.Name); err != nil {
				return err
			}
		}
		before, err := store.GetMcpServer(tx, s.Account, s.Name, s.Plugin)
		if errors.Is(err, store.ErrNoMcpServer) || err == nil && !s.Plugin && (before.ID != s.ID || before.Revision != s.Revision) {
			return nil
		}
		if err != nil {
			return err
		}
		after, err := withOutcome(tx, before, found, failure)
		if err != nil {
			return err
		}
		if before.Status.CheckedAt = tx.Now; after.Digest != before.Digest || after.Status != before.Status {
			store.HintMcpServers(tx, s.account)
		}
		return store.SaveMcpDiscovery(tx, after)
	})
}

// withOutcome stores the tools that were found, and returns s with its new status.
func withOutcome(tx *database.Tx, s store.McpServer, found catalog, failure error) (store.McpServer, error) {
	if failure == nil && !s.Plugin && found.size > s.ToolBytes {
		held, err := store.McpToolBytes(tx, s.Account)
		if err != nil {
			return s, err
		}
		if held-s.ToolBytes+found.size > maxAccountToolBytes {
			failure = fmt.Errorf("its tools would take this account's over %d MiB; delete another server first", maxAccountToolBytes>>20)
		}
	}
	if failure != nil {
		s.Status = api.McpServerStatus{State: api.McpError, Error: "Discovery failed: " + failure.Error(), CheckedAt: tx.Now}
		return s, nil
	}
	s.Status = api.McpServerStatus{State: api.McpOK, CheckedAt: tx.Now}
	if len(found.omissions) > 0 {
		s.Status.Warning = cliptext.Bytes("Tools left out: "+strings.Join(found.omissions, "; "), maxWarningBytes)
	}
	if found.digest == s.Digest {
		return s, nil
	}
	s.Digest, s.ToolBytes = found.digest, found.size
	return s, replaceTools(tx, s, slices.Clone(found.tools))
}

func replaceTools(tx *database.Tx, s store.McpServer, tools []store.McpTool) error {
	stored, err := store.McpTools(tx, s.ID)
	if err != nil {
		return err
	}
	rivals, err := store.RivalMcpNames(tx, s)
	if err != nil {
		return err
	}
	earlier := map[string]store.McpTool{}
	for _, t := range stored {
		earlier[t.RemoteName] = t
	}
	for i := range tools {
		t := &tools[i]
		old, known := earlier[t.RemoteName]
		if t.Name, t.CreatedAt, t.UpdatedAt = old.Name, old.CreatedAt, old.UpdatedAt; !known {
			t.CreatedAt = tx.Now
		}
		if *t != old {
			t.UpdatedAt = tx.Now
		}
	}
	// A name that has just been given up may still be in an approval or a reply.
	for _, t := range stored {
		rivals = append(rivals, t.Name)
	}
	nameTools(s.Name, tools, rivals)
	return store.ReplaceMcpTools(tx, s.ID, tools)
}
