package fakesite

import (
	"slices"
	"strings"
)

// viewer writes events for one account, whose contacts name the others.
type viewer struct {
	*Site
	current UID
}

// event returns the event of an entry, or nil if it has none.
func (v viewer) event(e entry) object {
	var event object
	switch blob := e.source.blob.(type) {
	case *Comment:
		event = v.commentEvent(e, blob)
	case *Change:
		event = v.documentCitation(e, blob)
	case *Ref:
		event = v.update(blob)
	case *Capability:
		event = v.grant(blob)
	case *Contact:
		event = v.contact(blob)
	}
	if event == nil {
		return nil
	}
	header := e.header()
	event["id"], event["author"], event["eventAtMs"] = header.CID, v.accountItem(header.Signer), max(header.TS, e.observed)
	if event["feedEventId"] = "blob-" + header.CID; event["type"] == "citation" {
		event["feedEventId"] = "mention-" + header.CID + "--" + e.target.String()
	}
	if event["time"] == nil {
		event["time"] = rfc3339(header.TS)
	}
	return event
}

func (v viewer) accountItem(uid UID) object {
	item, _ := v.account(uid)
	item["id"].(object)["version"] = nil
	for _, contact := range v.contactsOf(v.current) {
		if contact.Subject == uid && contact.Name != "" {
			item["metadata"].(object)["name"] = contact.Name
		}
	}
	return item
}

// documentItem describes a document, and lists its authors if it exists.
func (v viewer) documentItem(at address, version string) (object, []UID) {
	doc, err := v.document(at, version)
	if err != nil {
		return object{"id": at.builtID(version), "metadata": nil}, nil
	}
	return object{"id": at.builtID(version), "metadata": doc.Metadata}, doc.authors()
}

func (v viewer) commentEvent(e entry, c *Comment) object {
	if len(c.Body) == 0 || len(newest(v.comments[c.Record]).Body) == 0 {
		return nil
	}
	comment := v.commentJSON(c, rfc3339)
	if e.kind != "Comment" {
		source, _ := v.documentItem(c.address(), "")
		event := v.citation(e, "c", source)
		event["comment"], event["replyCount"] = comment, v.replyCount(c)
		return event
	}
	target, authors := v.documentItem(c.address(), versionOf(c.Version))
	event := object{"type": "comment", "time": comment["createTime"], "comment": comment, "commentId": recordAddress(c.Record).parsedID("", true),
		"target": target, "targetAuthorUids": append([]UID{}, authors...), "replyCount": v.replyCount(c), "replyingComment": nil, "replyParentAuthor": nil}
	if parent := blobAt[*Comment](v.Site, c.ReplyParent); parent != nil {
		event["replyingComment"], event["replyParentAuthor"] = v.commentJSON(newest(v.comments[parent.Record]), rfc3339), v.accountItem(parent.Signer)
	}
	return event
}

func (v viewer) citation(e entry, citationType string, source object) object {
	target, authors := v.documentItem(e.target.address, e.target.version)
	event := object{"type": "citation", "citationType": citationType, "source": source, "target": target, "comment": nil}
	if authors != nil {
		event["targetAuthorUids"] = authors
	}
	if e.target.fragment != "" {
		event["targetFragment"] = e.target.fragment
	}
	return event
}

// documentCitation credits a mention to the first document with the change's genesis, as a real site does.
func (v viewer) documentCitation(e entry, change *Change) object {
	genesis := string(change.Genesis)
	if genesis == "" {
		genesis = change.CID
	}
	source, authors := v.documentItem(v.firstAddress[genesis], change.CID)
	if authors == nil {
		return nil
	}
	source["id"].(object)["blockRef"] = e.block
	return v.citation(e, "d", source)
}

func (v viewer) update(ref *Ref) object {
	if len(ref.Heads) == 0 || !v.counts(ref) {
		return nil
	}
	doc, err := v.document(ref.address(), versionOf(ref.Heads))
	if err != nil {
		return nil
	}
	latest, err := v.document(ref.address(), "")
	return object{"type": "doc-update", "docId": doc.at.parsedID(doc.Version, err == nil && latest.Version == doc.Version), "document": doc.json()}
}

func (v viewer) grant(c *Capability) object {
	if c.Role == "AGENT" {
		return nil
	}
	at := address{c.Signer, c.Path}
	target, _ := v.documentItem(at, "")
	target["id"] = nil
	return object{"type": "capability", "target": target, "targetId": nil, "targetMetadata": nil, "delegates": []object{v.accountItem(c.Delegate)},
		"capabilityId": at.parsedID("", true), "capability": object{"id": c.CID, "capabilityId": c.CID, "role": strings.ToLower(c.Role),
			"label": c.Label, "accountUid": c.Signer, "grantId": at.builtID(""), "createTime": rfc3339(c.TS)}}
}

func (v viewer) contact(c *Contact) object {
	at := recordAddress(c.Record)
	if c.Subject == "" || !slices.ContainsFunc(v.contactsOf(at.space), func(live *Contact) bool { return live.Record == c.Record }) {
		return nil
	}
	return object{"type": "contact", "contact": object{"id": at.parsedID("", true), "name": c.Name, "subscribe": c.Subscribe, "subject": v.accountItem(c.Subject)}}
}
