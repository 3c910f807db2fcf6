package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ipfs/go-cid"

	"github.com/seed-agents/seed-agents/wire/cliptext"
	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/markdown"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const maxDescriptionBytes = 511

var lastStamp atomic.Int64

// stamp is the time for a blob. It never repeats, since a site orders blobs by it.
func stamp() time.Time {
	for {
		last := lastStamp.Load()
		if next := max(last+1, time.Now().UnixMilli()); lastStamp.CompareAndSwap(last, next) {
			return time.UnixMilli(next)
		}
	}
}

// NewAccount publishes a profile and a home document for a new key. The same
// arguments send the same bytes.
func NewAccount(ctx context.Context, to *site.Client, key principal.Key, name string, at time.Time) error {
	home := markdown.Document{
		Metadata: map[string]any{"name": name},
		Blocks:   []*markdown.Block{{ID: "about", Type: "Paragraph", Text: "An AI agent publishes with this account."}},
	}
	genesis, genesisErr := hypermedia.HomeGenesis(key)
	profile, profileErr := hypermedia.Sign(key, hypermedia.Profile{Name: name}, at)
	change, changeErr := hypermedia.Sign(key, hypermedia.Change{
		Genesis: genesis.CID, Deps: []cid.Cid{genesis.CID}, Depth: 1, Ops: hypermedia.Diff(markdown.Document{}, home),
	}, at)
	ref, refErr := hypermedia.Sign(key, hypermedia.Ref{Genesis: genesis.CID, Heads: []cid.Cid{change.CID}, Generation: at.UnixMilli()}, at)
	if err := errors.Join(genesisErr, profileErr, changeErr, refErr); err != nil {
		return err
	}
	if err := to.Publish(ctx, profile.Blob, genesis.Blob, change.Blob, ref.Blob); err != nil {
		return err
	}
	return expectation{Kind: showsVersion, Address: "hm://" + key.String(), Value: change.CID.String()}.require(ctx, to)
}

// Rename publishes a new name for key's account, and a new icon unless that is
// empty. It keeps the rest of the profile, and returns the icon that it now has.
func Rename(ctx context.Context, to *site.Client, key principal.Key, name, icon string) (string, error) {
	old, err := currentProfile(ctx, to, key.Principal())
	if err != nil {
		return "", err
	}
	next := old
	next.Name, next.Avatar = name, cmp.Or(icon, old.Avatar)
	if next == old { // as after a crash between publishing and storing
		return next.Avatar, nil
	}
	profile, err := hypermedia.Sign(key, next, stamp())
	if err == nil {
		err = to.Publish(ctx, profile.Blob)
	}
	if err != nil {
		return "", err
	}
	return next.Avatar, expectProfile(next).require(ctx, to)
}

// currentProfile returns what a new profile must repeat, since it replaces the whole of the last.
func currentProfile(ctx context.Context, from *site.Client, account principal.Principal) (hypermedia.Profile, error) {
	profile := hypermedia.Profile{Account: account}
	shown, err := from.Account(ctx, account.String())
	if err != nil || shown.ID.UID != account.String() { // unknown, or an alias of another
		return profile, err
	}
	// Without a profile these come from the home document, whose limits are wider.
	profile.Name, profile.Description = shown.Metadata.Text("name"), cliptext.Bytes(shown.Metadata.Text("summary"), maxDescriptionBytes)
	if icon, isIPFS := strings.CutPrefix(shown.Metadata.Text("icon"), "ipfs://"); isIPFS {
		if _, err := cid.Decode(icon); err == nil {
			profile.Avatar = "ipfs://" + icon
		}
	}
	return profile, nil
}

func expectProfile(p hypermedia.Profile) expectation {
	return expectation{Kind: showsProfile, Address: "hm://" + p.Account.String(), Value: describeProfile(p)}
}

func describeProfile(p hypermedia.Profile) string {
	return fmt.Sprintf("the name %q, the description %q and the icon %q", p.Name, p.Description, p.Avatar)
}
