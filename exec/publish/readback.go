package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// An expectation is what the site shows once a publication has taken effect. A
// site answers 200 to blobs that it then ignores, so only this is proof.
type expectation struct {
	Kind    string `json:"kind"`
	Address string `json:"address"`
	Value   string `json:"value,omitempty"`
}

// Kinds of expectation. They are stored with open calls.
const (
	showsVersion    = "version"  // the document includes the changes in Value
	showsRedirect   = "redirect" // to Value
	showsTombstone  = "tombstone"
	showsComment    = "comment"    // the blob Value, or nothing if that is empty
	showsCapability = "capability" // whose CID is Value
	showsContact    = "contact"
	showsNoContact  = "no contact"
	showsProfile    = "profile" // as describeProfile gives Value
	showsAlias      = "alias"   // of the account Value
)

// A finding is what reading back found.
type finding struct {
	// instead, unless empty, says what the site shows in place of what was expected.
	instead string
	// merged is the document's version, if it holds later or concurrent changes too.
	merged string
}

func unless(holds bool, format string, args ...any) finding {
	if holds {
		return finding{}
	}
	return finding{instead: fmt.Sprintf(format, args...)}
}

func (e expectation) check(ctx context.Context, from *site.Client) (finding, error) {
	id, err := hypermedia.ParseID(e.Address)
	if err != nil {
		return finding{}, err
	}
	record := id.UID + id.Path
	switch e.Kind {
	case showsComment:
		comment, err := from.Comment(ctx, record)
		if errors.Is(err, site.ErrNotFound) {
			return unless(e.Value == "", "it has no comment %s", record), nil
		} else if err != nil {
			return finding{}, err
		}
		return unless(comment.Version == e.Value, "the comment %s is at version %s", record, comment.Version), nil
	case showsCapability:
		list, err := from.ListCapabilities(ctx, id)
		return unless(slices.ContainsFunc(list, func(c site.Capability) bool { return c.ID == e.Value }), "it does not list the capability"), err
	case showsContact, showsNoContact:
		list, err := from.AccountContacts(ctx, id.UID)
		listed := slices.ContainsFunc(list, func(c site.Contact) bool { return c.ID == record })
		return unless(listed == (e.Kind == showsContact), "the account's contacts have not changed"), err
	case showsProfile:
		account, _ := principal.Parse(id.UID) // it was written from one
		profile, err := currentProfile(ctx, from, account)
		return unless(describeProfile(profile) == e.Value, "the profile has %s", describeProfile(profile)), err
	case showsAlias:
		shown, err := from.Account(ctx, id.UID)
		return unless(shown.ID.UID == e.Value, "it does not follow the alias, which may need %s to grant this account the AGENT role", e.Value), err
	}
	return e.checkAddress(ctx, from, id)
}

func (e expectation) checkAddress(ctx context.Context, from *site.Client, id hypermedia.ID) (finding, error) {
	there, err := from.Resource(ctx, id)
	if err != nil {
		return finding{}, err
	}
	var holds bool
	switch {
	case e.Kind == showsTombstone:
		holds = there.Type == site.TypeTombstone
	case e.Kind == showsRedirect:
		holds = there.Type == site.TypeRedirect && there.RedirectTarget.Base().String() == e.Value
	case there.Type == site.TypeError:
		return finding{instead: describe(id, there) + ". A change does that when this server's clock is ahead of the site's"}, nil
	case there.Type == site.TypeDocument && there.Document.Version == e.Value:
		holds = true
	case there.Type == site.TypeDocument:
		history, err := from.ListChanges(ctx, id)
		missing := slices.ContainsFunc(strings.Split(e.Value, "."), func(head string) bool {
			return !slices.ContainsFunc(history.Changes, func(c site.Change) bool { return c.ID == head })
		})
		if err != nil || !missing {
			return finding{merged: there.Document.Version}, err
		}
	}
	return unless(holds, "%s. The signer may have lost its permission, or someone has published over it", describe(id, there)), nil
}

// require is check for a caller to whom anything but proof is a failure.
func (e expectation) require(ctx context.Context, from *site.Client) error {
	found, err := e.check(ctx, from)
	if err == nil && found.instead != "" {
		return found.ineffective()
	}
	return err
}

func (f finding) ineffective() error {
	return errors.New("the site accepted the request, but does not show it: " + f.instead)
}

// describe says what is at an address.
func describe(id hypermedia.ID, there site.Resource) string {
	switch there.Type {
	case site.TypeDocument:
		return fmt.Sprintf("%s is the document %q at version %s", id, there.Document.Metadata.Text("name"), there.Document.Version)
	case site.TypeComment:
		return fmt.Sprintf("%s is a comment", id)
	case site.TypeRedirect:
		return fmt.Sprintf("%s redirects to %s", id, there.RedirectTarget)
	case site.TypeTombstone:
		return fmt.Sprintf("%s has been deleted", id)
	case site.TypeNotFound:
		return fmt.Sprintf("nothing is published at %s", id)
	}
	return fmt.Sprintf("the site cannot show %s (%.300s)", id, cmp.Or(there.Message, there.Type))
}
