package mcptools

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seed-agents/seed-agents/wire/mcpclient"
)

// AccountMark, in an unshared plug-in's arguments or variables, stands for the account's id.
const AccountMark = "{account}"

// Plugin is a local MCP server that the operator offers.
type Plugin struct {
	Name string
	// Command is a path, or a name to look for in this server's PATH.
	Command, Dir string
	Args, Env    []string
	// Accounts are those that it is offered to. Nil means all.
	Accounts map[string]bool
	// Shared gives all of them one process, in place of one each.
	Shared       bool
	MaxProcesses int
	Timeout      time.Duration
}

// holder is whose process, and whose list of tools, an account uses.
func (p *Plugin) holder(account string) string {
	if p.Shared {
		return ""
	}
	return account
}

func (p *Plugin) command(account string, log *slog.Logger) mcpclient.Command {
	fill := func(texts []string) (filled []string) {
		for _, text := range texts {
			filled = append(filled, strings.ReplaceAll(text, AccountMark, account))
		}
		return filled
	}
	return mcpclient.Command{Path: p.Command, Dir: p.Dir, Args: fill(p.Args), Env: fill(p.Env), Log: log.With("plugin", p.Name)}
}

func (d *Directory) offered(account, name string) *Plugin {
	at := slices.IndexFunc(d.Plugins, func(p Plugin) bool { return p.Name == name && (p.Accounts == nil || p.Accounts[account]) })
	if at < 0 {
		return nil
	}
	return &d.Plugins[at]
}

// PluginNames lists the plug-ins that are offered to account.
func (d *Directory) PluginNames(account string) (names []string) {
	for _, p := range d.Plugins {
		if d.offered(account, p.Name) != nil {
			names = append(names, p.Name)
		}
	}
	return names
}

// Introduce discovers the plug-ins among names that have not been looked at since
// this server started, which is when the operator may have changed them.
func (d *Directory) Introduce(ctx context.Context, account string, names []string) error {
	failures := make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		if d.offered(account, name) == nil {
			continue
		}
		all.Go(func() {
			var s server
			if s, failures[i] = d.load(ctx, account, name); failures[i] == nil && d.isNew(s) {
				failures[i] = d.discover(ctx, s)
			}
		})
	}
	all.Wait()
	return errors.Join(failures...)
}

func (d *Directory) isNew(s server) bool { return s.Plugin && s.Status.CheckedAt < d.started }

// introduceSoon is Introduce for a caller that cannot wait, and goes on with the tools
// of before. If it is cut short, the next such caller begins it again.
func (d *Directory) introduceSoon(s server) {
	if !d.isNew(s) {
		return
	}
	key := [2]string{s.Account, s.Name}
	if _, begun := d.introducing.LoadOrStore(key, true); begun {
		return
	}
	d.pool.Go(func(ctx context.Context) {
		defer d.introducing.Delete(key)
		d.report(ctx, s, d.Introduce(ctx, s.account, []string{s.Name}))
	})
}
