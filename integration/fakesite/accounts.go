package fakesite

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// actsFor reports whether key is account or one of its agents.
func (s *Site) actsFor(key, account UID) bool {
	return key == account || slices.ContainsFunc(s.capabilities[string(account)], func(c *Capability) bool {
		return c.Delegate == key && c.Role == "AGENT"
	})
}

// profile is the newest that counts. An alias counts once its signer is an agent of that account.
func (s *Site) profile(account UID) *Profile {
	valid := slices.DeleteFunc(slices.Clone(s.profiles[string(account)]), func(p *Profile) bool {
		return !s.actsFor(p.Signer, cmp.Or(p.Alias, account))
	})
	if len(valid) == 0 {
		return nil
	}
	return newest(valid)
}

// Profile returns an account's current profile, or nil.
func (s *Site) Profile(account string) *Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.profile(UID(account))
}

// account describes an account by its profile, or else its home document.
func (s *Site) account(uid UID) (object, bool) {
	profile := s.profile(uid)
	if profile != nil && profile.Alias != "" {
		uid = profile.Alias
		profile = s.profile(uid)
	}
	version, metadata := "", object{}
	home, err := s.document(address{space: uid}, "")
	if err == nil {
		version, metadata = home.Version, object{"name": home.Metadata["name"], "summary": home.Metadata["summary"], "icon": home.Metadata["icon"]}
	}
	if profile != nil {
		metadata = object{"name": profile.Name, "summary": orNull(profile.Description), "icon": orNull(profile.Avatar)}
	}
	return object{"id": address{space: uid}.builtID(version), "metadata": metadata}, profile != nil || err == nil
}

func (s *Site) answerAccount(query url.Values) (any, error) {
	uid := UID(text(query, "id"))
	if _, err := uid.publicKey(); err != nil {
		return nil, err
	}
	account, found := s.account(uid)
	if !found {
		return object{"type": "account-not-found", "uid": uid}, nil
	}
	account["type"] = "account"
	return account, nil
}

// Contacts returns the latest version of each contact of an account. Deleted ones are left out.
func (s *Site) Contacts(account string) []*Contact {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.contactsOf(UID(account))
}

func (s *Site) contactsOf(account UID) []*Contact {
	var live []*Contact
	for record, versions := range s.contacts {
		if !strings.HasPrefix(record, string(account)+"/") {
			continue
		}
		valid := slices.DeleteFunc(slices.Clone(versions), func(c *Contact) bool { return !s.actsFor(c.Signer, account) })
		if len(valid) > 0 && newest(valid).Subject != "" {
			live = append(live, newest(valid))
		}
	}
	slices.SortFunc(live, byTime)
	return live
}

func (s *Site) answerAccountContacts(query url.Values) (any, error) {
	account, contacts := UID(text(query, "__value")), []object{}
	writeTime := func(ms int64) object { return object{"seconds": ms / 1000, "nanos": ms % 1000 * 1e6} }
	for _, c := range s.contactsOf(account) {
		contacts = append(contacts, object{"id": c.Record, "subject": c.Subject, "name": c.Name, "account": account, "signer": c.Signer,
			"createTime": writeTime(oldest(s.contacts[c.Record]).TS), "updateTime": writeTime(c.TS), "subscribe": c.Subscribe})
	}
	return contacts, nil
}

func (s *Site) answerListCapabilities(query url.Values) (any, error) {
	where, err := parseURL(text(query, "targetId"))
	if err != nil {
		return nil, err
	}
	covering := []object{}
	for _, c := range s.capabilities[string(where.space)] {
		if where.within(address{c.Signer, c.Path}) {
			covering = append(covering, object{"id": c.CID, "issuer": c.Signer, "delegate": c.Delegate, "account": c.Signer,
				"path": c.Path, "role": c.Role, "label": c.Label, "createTime": rfc3339(c.TS)})
		}
	}
	return object{"capabilities": covering}, nil
}
