package mcptools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/seed-agents/seed-agents/schema/database"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/mcpclient"
)

// link is a way to one server. It opens the pool's connections, and discovers
// the server's tools on each.
type link struct {
	*Directory
	server server
	target mcpclient.Target
	slot   mcpclient.Slot
}

// linkTo gives each agent its own session with a remote server, since agents have
// different members and a session can hold state.
func (d *Directory) linkTo(ctx context.Context, s server, agentID string) (link, error) {
	if p := s.plugin; p != nil {
		group := "plugin " + p.Name
		return link{d, s, p.command(s.Account, d.Log), mcpclient.Slot{Key: group + " " + s.Account, Group: group, Limit: p.MaxProcesses}}, nil
	}
	headers, err := database.Get(ctx, d.DB, func(q database.Reader) (map[string]string, error) { return d.secretHeaders(q, s) })
	remote := mcpclient.Remote{URL: s.Config.URL, Transport: s.Config.Transport, Headers: s.Config.Headers, SecretHeaders: headers, HTTP: d.Web}
	// A changed secret needs a new session.
	key := fmt.Sprintf("%s %d %s %x", s.ID, s.Revision, agentID, sha256.Sum256(fmt.Appendf(nil, "%q", headers)))
	return link{d, s, remote, mcpclient.Slot{Key: key, Group: s.account, Limit: maxAccountConnections}}, err
}

func (d *Directory) secretHeaders(q database.Reader, s server) (map[string]string, error) {
	headers := map[string]string{}
	for _, header := range sortedNames(s.Config.SecretRefs) {
		name := s.Config.SecretRefs[header]
		value, err := d.Vault.Get(q, s.account, name)
		if errors.Is(err, secrets.ErrNotFound) {
			return nil, fmt.Errorf("the secret %q, for its header %s, does not exist", name, header)
		}
		if err != nil {
			return nil, err
		}
		if headers[header] = strings.TrimSpace(string(value)); !fitsHeader(headers[header]) {
			return nil, fmt.Errorf("the secret %q holds a line break or another control character, so it cannot be a header", name)
		}
	}
	return headers, nil
}

func (l link) use(ctx context.Context, fn func(*mcpclient.Conn) error) error {
	return l.pool.Use(ctx, l.slot, l, fn)
}

// Open implements mcpclient.Opener.
func (l link) Open(ctx context.Context) (*mcpclient.Conn, error) {
	conn, err := l.target.Connect(ctx, l.Version)
	if err != nil {
		l.report(ctx, l.server, l.record(ctx, l.server, mcpclient.Listing{}, err))
		return nil, err
	}
	l.Changed(ctx, conn)
	return conn, nil
}

// Changed implements mcpclient.Opener.
func (l link) Changed(ctx context.Context, conn *mcpclient.Conn) {
	// The session that replaces an ended one lists the tools itself.
	if listing, err := conn.Tools(ctx); !errors.Is(err, mcpclient.ErrStale) {
		l.report(ctx, l.server, l.record(ctx, l.server, listing, err))
	}
}

func (d *Directory) report(ctx context.Context, s server, err error) {
	if err != nil && ctx.Err() == nil {
		d.Log.Warn("could not store the tools of an MCP server", "account", s.account, "server", s.Name, "error", err)
	}
}

// Disconnect ends the sessions with one of an account's own servers, each once its calls have ended.
func (d *Directory) Disconnect(serverID string) {
	d.pool.Retire(func(slot mcpclient.Slot) bool { return strings.HasPrefix(slot.Key, serverID+" ") })
}
