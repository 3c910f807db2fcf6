package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/wire/hypermedia"
	"github.com/seed-agents/seed-agents/wire/hypermedia/site"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// maxLabelBytes is the limit of an identity's label, which follows its profile's name.
const maxLabelBytes = 256

// actFor returns an account that is the signer's own, or has made the signer its agent.
func (j *job) actFor(ctx context.Context, uid string) (principal.Principal, error) {
	home := hypermedia.ID{UID: uid}
	_, err := j.permission(ctx, home, hypermedia.RoleAgent)
	return spaceOf(home), err
}

// ownSpace refuses an address in another's space, where the command would seem to act and not do so.
func (j *job) ownSpace() error {
	if j.at.UID != j.key.String() {
		return invalid("%s acts only on the signer's own account, so the address must start with hm://%s", j.command, j.key)
	}
	return nil
}

func (j *job) updateProfile(ctx context.Context) error {
	name := strings.TrimSpace(j.args.Name)
	switch {
	case name == "" && j.args.Description == nil && j.args.Icon == nil:
		return invalid("profile.update needs name, description or icon in options.input")
	case len(name) > maxLabelBytes:
		return invalid("the name has %d bytes, and the limit is %d", len(name), maxLabelBytes)
	}
	account, err := j.actFor(ctx, j.at.UID)
	if err != nil {
		return err
	}
	profile, err := currentProfile(ctx, j.Site, account)
	if err != nil {
		return fmt.Errorf("could not read the profile, so nothing was published: %w", err)
	}
	own := account == j.key.Principal()
	if profile.Name = cmp.Or(name, profile.Name); own {
		profile.Name = cmp.Or(profile.Name, j.identity.Label)
	}
	profile.Description = *cmp.Or(j.args.Description, &profile.Description)
	profile.Avatar = *cmp.Or(j.args.Icon, &profile.Avatar)
	if own {
		j.identity.Label, j.identity.Icon, j.identity.ServerURL = profile.Name, profile.Avatar, j.Site.URL
		j.intent.Identity = &j.identity
	}
	_, err = j.sign(profile, stamp())
	j.succeed(expectProfile(profile), "Updated the profile of hm://"+j.at.UID, result{"profile": result{"name": profile.Name, "publicKey": j.at.UID}})
	return err
}

func (j *job) aliasProfile(ctx context.Context) error {
	alias, err := parseAccount("options.input.alias", j.args.Alias)
	if err = cmp.Or(err, j.ownSpace()); err != nil {
		return err
	}
	if alias == j.key.Principal() {
		return invalid("an account cannot be an alias of itself")
	}
	// A site keeps an alias that lacks this, and follows it whenever the grant comes.
	if _, err := j.actFor(ctx, alias.String()); err != nil {
		return err
	}
	_, err = j.sign(hypermedia.Profile{Alias: alias}, stamp())
	j.succeed(expectation{showsAlias, "hm://" + j.at.UID, alias.String()}, "This account is now an alias of hm://"+alias.String(), result{"alias": alias.String()})
	return err
}

func (j *job) grantCapability(context.Context) error {
	delegate, delegateErr := parseAccount("options.input.delegate", j.args.Delegate)
	path, pathErr := j.pathOr(j.at.Path)
	at := hypermedia.ID{UID: j.at.UID, Path: path}
	if err := cmp.Or(delegateErr, pathErr, j.ownSpace(), checkPlace(at)); err != nil {
		return err
	}
	role := hypermedia.Role(strings.ToUpper(strings.TrimSpace(j.args.Role)))
	signed, err := j.sign(hypermedia.Capability{Delegate: delegate, Role: role, Path: path, Label: j.args.Label}, stamp())
	j.succeed(expectation{showsCapability, at.String(), signed.CID.String()}, fmt.Sprintf("Granted %s the role %s at %s and below it", delegate, role, at),
		result{"delegate": delegate.String(), "role": string(role)})
	return err
}

func (j *job) createContact(ctx context.Context) error {
	subject, err := parseAccount("options.input.subject", j.args.Subject)
	if err != nil {
		return err
	}
	contact := hypermedia.Contact{Subject: subject, Name: strings.TrimSpace(j.args.Name)}
	if j.at.UID != j.key.String() {
		if contact.Account, err = j.actFor(ctx, j.at.UID); err != nil {
			return err
		}
	}
	signed, err := j.sign(contact, stamp())
	if err != nil {
		return err
	}
	record := signed.Record()
	j.unborn = []string{"contactId"}
	j.succeed(expectation{Kind: showsContact, Address: record.ID().String()}, "Added the contact hm://"+subject.String(), result{"contactId": record.String()})
	return nil
}

func (j *job) deleteContact(ctx context.Context) error {
	record, err := hypermedia.ParseRecordID(strings.TrimPrefix(strings.TrimSpace(j.args.ContactID), "hm://"))
	if err != nil {
		return invalid("options.input.contactId: %v", err)
	}
	if _, err := j.actFor(ctx, record.Author.String()); err != nil {
		return err
	}
	contacts, err := j.Site.AccountContacts(ctx, record.Author.String())
	if err != nil {
		return fmt.Errorf("could not read the contacts, so nothing was published: %w", err)
	}
	if !slices.ContainsFunc(contacts, func(c site.Contact) bool { return c.ID == record.String() }) {
		return invalid("there is no contact %s", record)
	}
	_, err = j.sign(hypermedia.Contact{TSID: record.TSID, Account: record.Author}, stamp())
	j.succeed(expectation{Kind: showsNoContact, Address: record.ID().String()}, "Deleted the contact "+record.String(), result{"contactId": record.String()})
	return err
}
