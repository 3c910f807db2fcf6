package crash

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/api"
)

// published is the site's blobs by what they are, as in "comment <label>".
type published map[string][]string

func (p *publishing) survey() published {
	found, labelOf := published{}, map[fakesite.Link]string{}
	add := func(what, label, cid string) {
		found[what+" "+label] = append(found[what+" "+label], cid)
		p.count("publications received again", p.site.Deliveries(cid)-1)
	}
	for _, c := range fakesite.Stored[*fakesite.Change](p.site) {
		if c.Genesis == "" && c.Body != nil {
			var attrs []struct{ Value string }
			encoded, _ := json.Marshal(c.Body.Ops[0]["attrs"])
			if json.Unmarshal(encoded, &attrs) == nil && len(attrs) == 1 {
				labelOf[fakesite.Link(c.CID)] = attrs[0].Value
				add("document", attrs[0].Value, c.CID)
			}
		} else if label := labelOf[c.Genesis]; label != "" {
			add("update", label, c.CID)
		}
	}
	for _, r := range fakesite.Stored[*fakesite.Ref](p.site) {
		if r.Redirect != nil {
			add("redirect", r.Path[1:], r.CID)
		} else if label, moved := strings.CutSuffix(r.Path, "-moved"); moved {
			add("copy", label[1:], r.CID)
		}
	}
	for _, c := range fakesite.Stored[*fakesite.Comment](p.site) {
		add("comment", fakesite.Text(c.Content()), c.CID)
	}
	for _, c := range fakesite.Stored[*fakesite.Capability](p.site) {
		add("capability", c.Label, c.CID)
	}
	for _, profile := range fakesite.Stored[*fakesite.Profile](p.site) {
		add("profile", profile.Name, profile.CID)
	}
	return found
}

func (p *publishing) audit() {
	for _, i := range p.issues {
		i.chat.awaitRest()
	}
	found := p.survey()
	for what, cids := range found {
		if len(cids) > 1 {
			p.violate(ruleDoubled, "the publication %q is on the site as %s", what, strings.Join(cids, " and "))
		}
	}
	for _, i := range p.issues {
		p.auditIssue(i, found)
	}
	held := read(p.actor, &api.ListSigningIdentities{})
	for label, made := range p.identities {
		if profile := p.site.Profile(made.accountID); profile == nil || profile.Name != label {
			p.violate(ruleLost, "the identity %s has the profile %+v", label, profile)
		}
		if held != nil && !made.mayBeGone && !slices.ContainsFunc(held.Identities, func(i api.SigningIdentity) bool { return i.AccountID == made.accountID }) {
			p.missing(made.ack, "the identity %s", label)
		}
		p.count("identities audited", 1)
	}
}

// auditIssue holds what the model was told against what the site has.
func (p *publishing) auditIssue(i *issue, found published) {
	runs := read(p.actor, &api.ListRuns{SessionID: i.chat.id})
	if runs == nil || len(runs.Runs) == 0 {
		if p.missing(i.posted, "the message %s", i.label); len(found["document "+i.label]) > 0 {
			p.violate(ruleEffect, "the document %s was published by a run that the server does not have", i.label)
		}
		return
	}
	if run := runs.Runs[0]; run.Error != nil && byCrashGuard(run.Error.Message) {
		p.count("turns ended by the crash guard", 1)
		return
	}
	told := p.lastWords(i.chat.id)
	for _, what := range []string{"document", "update", "comment", "capability", "copy", "redirect"} {
		p.count("publications audited", 1)
		if cids := found[what+" "+i.label]; len(cids) == 0 {
			p.violate(ruleLost, "the %s of %s is not on the site; the model was told:\n%s", what, i.label, told)
		} else if !strings.Contains(told, cids[0]) {
			p.violate(ruleEffect, "the %s of %s is on the site as %s; the model was told:\n%s", what, i.label, cids[0], told)
		}
	}
	if err := p.checkDocument(i.label); err != nil || strings.Contains(told, "warning") {
		p.violate(ruleEffect, "the document %s: %v; the model was told:\n%s", i.label, err, told)
	}
}

func (p *publishing) lastWords(sessionID string) string {
	session := read(p.actor, &api.GetSession{SessionID: sessionID, Limit: new(int64(1))})
	if session == nil || len(session.Events) == 0 {
		return ""
	}
	payload, _ := session.Events[0].Payload() // one that cannot be read has no CIDs
	return payload.Content
}

// checkDocument reads the moved document, and the picture of its first version.
func (p *publishing) checkDocument(label string) error {
	doc, err := p.site.Document(p.home + "/" + label + "-moved")
	if err != nil {
		return err
	}
	if text := fakesite.Text(doc.Content); text != "Second" || p.site.Resource(p.home + "/" + label)["type"] != "redirect" {
		return fmt.Errorf("it says %q, or its old address does not redirect", text)
	}
	first, err := p.site.Document(doc.URL + "?v=" + doc.Genesis())
	if err != nil {
		return err
	}
	picture, err := p.site.File(strings.TrimPrefix(first.Content[len(first.Content)-1].Block.Link, "ipfs://"))
	if err == nil && string(picture) != pictureOf(label) {
		err = fmt.Errorf("its picture starts with %.40q", picture)
	}
	return err
}
