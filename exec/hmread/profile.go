package hmread

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/principal"
)

const (
	profileEvents = 10
	// maxRelations is the most contacts, and the most capabilities, in a profile.
	maxRelations = 200
)

type profileOutput struct {
	header
	AccountUID   string          `json:"accountUid"`
	Title        string          `json:"title"`
	Warnings     []string        `json:"warnings,omitempty"`
	Markdown     string          `json:"markdown"`
	Account      json.RawMessage `json:"account"`
	Contacts     []site.Contact  `json:"contacts"`
	Capabilities struct {
		Capabilities []site.Capability `json:"capabilities"`
	} `json:"capabilities"`
	Activity feed `json:"activity"`
}

func (r *reading) profile(ctx context.Context) (any, error) {
	uid := cmp.Or(r.argument, r.id.UID)
	if _, err := principal.Parse(uid); err != nil {
		return nil, fmt.Errorf("%.80q is not an account: %w", uid, err)
	}
	account, err := r.site.Account(ctx, uid)
	if err != nil {
		return nil, err
	}
	home := hypermedia.ID{UID: cmp.Or(account.ID.UID, uid)} // another, if uid is an alias

	var events site.EventPage
	var contacts []site.Contact
	var capabilities []site.Capability
	var failures [3]error
	var fetching sync.WaitGroup
	fetching.Go(func() {
		events, failures[0] = listEvents(ctx, r.site, site.EventQuery{PageSize: profileEvents, Authors: []string{home.UID}, CurrentAccount: r.owner})
	})
	fetching.Go(func() { contacts, failures[1] = r.site.AccountContacts(ctx, home.UID) })
	fetching.Go(func() { capabilities, failures[2] = r.site.ListCapabilities(ctx, home) })
	fetching.Wait()

	title := titleOf(account.Metadata, home)
	output := profileOutput{
		header: r.headed("hypermedia_profile", "Read the profile of %s", title), AccountUID: uid, Title: title,
		Account: account.Raw, Contacts: first(contacts, maxRelations), Activity: feedOf(events),
	}
	output.Capabilities.Capabilities = first(capabilities, maxRelations)
	none := [3]string{"None.", "None.", "None."}
	for i, err := range failures {
		if err != nil {
			output.Warnings, none[i] = append(output.Warnings, err.Error()), "The site did not say."
		}
	}
	if max(len(contacts), len(capabilities)) > maxRelations {
		output.Warnings = append(output.Warnings, fmt.Sprintf("These are the first of %d contacts and %d capabilities.", len(contacts), len(capabilities)))
	}
	about := oneLine(account.Metadata.Text("summary"), maxLineRunes)
	if !account.Found {
		about = "The site does not know this account."
	}
	output.Markdown = strings.Join([]string{
		strings.TrimSpace("# " + link(title, home) + "\n\n" + about),
		"## Recent activity", list(events.Events, none[0], eventLine),
		"## Contacts", list(output.Contacts, none[1], func(c site.Contact) string {
			return link(cmp.Or(c.Name, c.Subject), hypermedia.ID{UID: c.Subject})
		}),
		"## Who may write in its whole space", list(output.Capabilities.Capabilities, none[2], func(c site.Capability) string {
			return link(cmp.Or(c.Label, c.Delegate), hypermedia.ID{UID: c.Delegate}) + " as " + oneLine(string(c.Role), maxNameRunes)
		}),
	}, "\n\n")
	return output, nil
}
