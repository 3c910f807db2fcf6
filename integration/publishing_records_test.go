package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/api"
)

func TestPublishingRecords(t *testing.T) {
	t.Parallel()
	scenario := writerScenarios(t, true)

	scenario("comments", func(t *testing.T, w *writer) {
		ada := w.site.Author("Ada")
		log := ada.Create("/log", object{"name": "Log"}, fakesite.Paragraph("p", "One"))
		version := w.published(log).Version
		out := w.write(log, "Hi [@Ada]("+ada.URL+"/:profile)\n\n| a |\n|-|\n| b |", asComment)
		root := w.site.Comments(log)[0]
		w.want(out, "command", "comment.create", "commentId", root.Record, "commentRecordId", root.Record, "commentCid", root.CID,
			"commentUrl", log+"/:comments/"+root.Record, "target", log, "targetUrl", log, "targetName", "Log", "authorUrl", w.home, "authorName", "Eve")
		wantSame(t, "the comment", fakesite.Text(root.Content()), "Hi \ufffc\na\nb")

		hers := ada.Reply(root, fakesite.Paragraph("k", "Hello"))
		ada.Edit(log, nil, []fakesite.Node{fakesite.Paragraph("p", "Two")})
		for i, input := range []object{
			writing(log, "Reply", object{"action": "comment", "replyTo": hers.Record}),
			writing(w.home, "Reply", object{"action": "comment", "replyTo": log + "/:comments/" + hers.Record}),
			writing("hm://"+hers.Record, "Reply", asComment),
		} {
			w.want(w.attempt("write", input), "replyCommentId", hers.Record, "target", log)
			reply := w.site.Comments(log)[2+i]
			wantSame(t, "a reply's links", fmt.Sprint(reply.ReplyParent, reply.ThreadRoot, reply.Version), fmt.Sprintf("%s%s[%s]", hers.CID, root.CID, version))
		}

		reply := w.site.Comments(log)[2]
		w.want(w.write(w.home, "Edited", command("comment.update", object{"commentId": reply.Record})), "commentId", reply.Record)
		edited := w.site.Comments(log)[2]
		wantSame(t, "the edit", fmt.Sprint(fakesite.Text(edited.Content()), edited.ReplyParent, edited.ThreadRoot), "Edited"+hers.CID+root.CID)
		w.write("hm://", "", command("comment.delete", object{"commentId": reply.Record}))
		wantSame(t, "the comments left", len(w.site.Comments(log)), 4)

		w.refused("only its author", log, "Mine now", command("comment.update", object{"commentId": hers.Record}))
		w.refused("has been deleted", log, "Hi", object{"action": "comment", "replyTo": reply.Record})
		w.refused("needs content", log, " \n", asComment)
		w.refused("nothing is published at", ada.URL+"/none", "Hi", asComment)
		w.refused("@Ada is plain text", log, "Thanks, @Ada!", asComment)
		w.write(log, "Mail ada@example.org about `@Ada` and @scope/pkg", asComment)
		w.want(w.write(w.home, "Thanks, @Ada!", object{"action": "comment", "target": log, "allowPlainMentions": true}), "target", log)

		moved := ada.Create("/old", object{"name": "Old"})
		ada.Redirect(moved, &fakesite.Redirect{Path: "/log"})
		w.want(w.write(moved, "Found it", asComment), "target", log)
	})

	scenario("profiles", func(t *testing.T, w *writer) {
		icon := "ipfs://" + w.site.AddFile([]byte("icon"))
		w.write(w.home, "", command("profile.update", object{"description": "Test agent", "icon": icon}))
		w.want(w.write(w.home, "", command("profile.update", object{"name": "Evie"})), "profile.name", "Evie", "profile.publicKey", w.identity.AccountID)
		profile, identity := w.site.Profile(w.identity.AccountID), call(w.user, &api.ListSigningIdentities{}).Identities[0]
		wantSame(t, "the profile", profile.Name+"|"+profile.Description+"|"+profile.Avatar, "Evie|Test agent|"+icon)
		wantSame(t, "the identity", identity.Label+"|"+identity.Icon, "Evie|"+icon)
		w.refused("must be ipfs://<cid>", w.home, "", command("profile.update", object{"icon": "https://example.org/a.png"}))
		w.refused("may have 511", w.home, "", command("profile.update", object{"description": strings.Repeat("x", 512)}))

		ada := w.site.Author("Ada")
		w.refused("AGENT capability", ada.URL, "", command("profile.update", object{"name": "Not hers"}))
		before := w.signedBlobs()
		w.refused("AGENT capability", w.home, "", command("profile.alias", object{"alias": ada.UID}))
		wantSame(t, "the blobs after a refused alias", w.signedBlobs(), before)
		ada.Publish(&fakesite.Capability{Delegate: fakesite.UID(w.identity.AccountID), Role: "AGENT"})
		w.want(w.write(w.home, "", command("profile.alias", object{"alias": ada.UID})), "alias", ada.UID)
		w.write(ada.URL, "", command("profile.update", object{"description": "By her agent"}))
		wantSame(t, "her profile", w.site.Profile(ada.UID).Name+"|"+w.site.Profile(ada.UID).Description, "Ada|By her agent")
	})

	scenario("capabilities and contacts", func(t *testing.T, w *writer) {
		bo := w.site.Author("Bo")
		for _, path := range []string{"/a", "/b"} {
			w.write(w.home+path, "Mine <!-- id:p -->", object{"name": "Doc"})
			bo.Edit(w.home+path, nil, []fakesite.Node{fakesite.Paragraph("p", "His")})
		}
		w.want(w.write(w.home+"/a", "", command("capability.grant", object{"delegate": bo.UID, "role": "writer", "label": " Deck hand "})), "delegate", bo.UID, "role", "WRITER")
		w.wantText(w.home+"/a", "His")
		w.wantText(w.home+"/b", "Mine")
		w.refused("takes no path", w.home+"/a", "", command("capability.create", object{"delegate": bo.UID, "role": "AGENT"}))
		w.refused("WRITER or AGENT", w.home, "", command("capability.create", object{"delegate": bo.UID, "role": "owner"}))
		w.refused("signer's own account", bo.URL, "", command("capability.create", object{"delegate": bo.UID, "role": "AGENT"}))
		w.write(w.home, "", command("capability.create", object{"delegate": bo.URL, "role": "AGENT"}))
		w.wantText(w.home+"/b", "His")

		id := w.write(w.home, "", object{"action": "contact.create", "name": "Bo", "input": object{"subject": bo.UID}}).get("contactId")
		contact := w.site.Contacts(w.identity.AccountID)[0]
		wantSame(t, "the contact", fmt.Sprint(contact.Record, contact.Name, contact.Subject), id+"Bo"+bo.UID)
		w.want(w.write(w.home, "", command("contact.delete", object{"contactId": id})), "contactId", id)
		wantSame(t, "the contacts left", len(w.site.Contacts(w.identity.AccountID)), 0)
		w.refused("there is no contact", w.home, "", command("contact.delete", object{"contactId": id}))
	})

	scenario("drafts", func(t *testing.T, w *writer) {
		w.define(func(*api.AgentDefinition) {}) // a draft needs no signer
		w.refused("needs a name", "hm://", "Body", object{"action": "draft.create"})
		id := object{"draftId": w.want(w.write(w.home+"/dr", "Body", object{"action": "draft.create", "name": "Draft"}), "name", "Draft", "signer", absent).get("draftId")}
		slugged := object{"draftId": w.write("hm://", "---\nname: Été, 2026!\n---\nText", command("draft.create", object{"visibility": "private"})).get("draftId")}
		w.write(w.home, "", object{"action": "draft.update", "metadata": object{"status": "new"}, "input": id})
		w.want(w.write(w.home, "", command("draft.get", id)), "markdown", "Body", "status", "idle", "path", "/dr", "edit", absent, "metadata.status", "new", "metadata.name", "Draft")
		listed := w.write(w.home, "", command("draft.list", object{"limit": 1}))["drafts"].([]any)
		w.want(written{"count": len(listed), "first": listed[0]}, "count", "1", "first.id", id["draftId"].(string), "first.name", "Draft", "first.status", "idle")
		other := w.inNewSession()
		other.chat = w.otherAgent()
		other.refused("Draft not found", w.home, "", command("draft.get", id))

		w.define(func(d *api.AgentDefinition) { d.SigningKey = w.identity.Name })
		w.want(w.write(w.home, "", command("draft.publish", id)), "command", "document.create", "id", w.home+"/dr", "draftId", id["draftId"].(string))
		w.want(w.write(w.home, "", command("draft.get", id)), "status", "published")
		w.write(w.home, "Revised", command("draft.update", id))
		w.want(w.write(w.home, "", command("draft.publish", id)), "command", "document.update")
		w.wantText(w.home+"/dr", "Revised")

		w.refused("marked PRIVATE", w.home, "", command("draft.publish", slugged))
		w.write(w.home, "", command("draft.update", object{"draftId": slugged["draftId"], "visibility": "PUBLIC"}))
		w.want(w.write(w.home, "", command("draft.publish", slugged)), "id", w.home+"/t-2026")
		w.want(w.write(w.home, "", command("draft.delete", id)), "status", "deleted")
		w.refused("Draft not found", w.home, "", command("draft.get", id))
	})

	scenario("a draft keeps the version that it started from", func(t *testing.T, w *writer) {
		at, bo := w.home+"/a", w.colleague()
		w.write(at, "One <!-- id:p -->\n\nTwo <!-- id:q -->", object{"name": "A"})
		id := w.write("hm://", strings.Replace(w.read(at), "One", "Uno", 1), command("draft.create", object{"edit": at})).get("draftId")
		bo.Edit(at, nil, []fakesite.Node{fakesite.Paragraph("q", "Dos")})
		later := w.inNewSession()
		later.read(at)
		w.want(later.write("hm://", "", command("draft.publish", object{"draftId": id})), "merged", "true")
		w.wantText(at, "Uno|Dos")
	})
}
