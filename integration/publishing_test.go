package integration

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/wire/api"
)

var (
	asUpdate  = object{"action": "update"}
	asComment = object{"action": "comment"}
)

func TestPublishingDocuments(t *testing.T) {
	t.Parallel()
	scenario := writerScenarios(t, true)

	scenario("create", func(t *testing.T, w *writer) {
		out := w.write(w.home+"/a", "---\nname: Front\nstatus: old\nlevel: 1\n---\n# Day\n\nA **calm** sea.", object{
			"name": "A", "metadata": object{"name": "Meta", "status": "new", "theme": object{"dark": true}},
		})
		doc := w.published(w.home + "/a")
		w.want(out, "type", "hypermedia_write_result", "command", "document.create", "id", w.home+"/a", "version", doc.Version,
			"signer.profileName", "Eve", "signer.publicKey", w.identity.AccountID)
		wantSame(t, "the metadata", fmt.Sprint(doc.Metadata), "map[level:1 name:A status:new theme:map[dark:true]]")
		wantSame(t, "the genesis", doc.Genesis(), doc.Version)
		w.wantText(w.home+"/a", "Day|A calm sea.")
		w.write(w.home+"/a/b", "Child", object{"name": "B"})

		before := w.signedBlobs()
		w.refused("needs a name", w.home+"/c", "x", nil)
		w.refused("needs a published parent", w.home+"/x/y", "x", object{"name": "Y"})
		w.refused(`options.action "update"`, w.home+"/a", "x", object{"name": "Again"})
		w.refused(`options.action "update"`, w.home, "x", object{"name": "Home"})
		w.refused("must not hold a quote", w.home+"/it's", "x", object{"name": "Q"})
		w.refused("may start with a colon", w.home+"/:profile", "x", object{"name": "V"})
		w.refused("is not an account", "hm://docs/a", "x", object{"name": "V"})
		w.refused(`unknown key "title"; accepted for document.create: action, signer, skipLinkCheck, input, name, metadata`, w.home+"/c", "x", object{"title": "C"})
		w.refused(`options.input has the unknown key "expected"`, w.home+"/a", "x", command("update", object{"expected": "v"}))
		w.refused(`options.action is "publish"`, w.home+"/c", "x", object{"action": "publish"})
		w.refused("takes no content", w.home+"/a", "x", object{"action": "delete"})
		w.refused("the limit is 262144", w.home+"/c", strings.Repeat("x", 256<<10+1), object{"name": "C"})
		w.refused("the limit is 16384", w.home+"/c", "x", object{"name": "C", "metadata": object{"long": strings.Repeat("x", 17<<10)}})
		w.want(w.attempt("write", writing(w.home, "", object{"action": "no.such"})), "type", "hypermedia_write_error", "message", "Unsupported write command: no.such")
		wantSame(t, "the blobs after refusals", w.signedBlobs(), before)
	})

	scenario("the home document of an imported key", func(t *testing.T, w *writer) {
		cy := w.site.AuthorOf(fileNoise(1, 32))
		identity := call(w.user, &api.ImportSigningIdentity{Seed: cy.Seed}).Identity
		w.define(func(d *api.AgentDefinition) { d.SigningKey = identity.Name })
		w.write(cy.URL, "Welcome", object{"name": "Cy"})
		wantSame(t, "the genesis", w.published(cy.URL).Genesis(), cy.HomeGenesis())
	})

	scenario("markdown as it is really written", func(t *testing.T, w *writer) {
		w.write(w.home+"/m", "\ufeff---\r\nname: M\r\n---\r\n🎉 **bold** my_file_name 2 * 3\r\n\r\n- a\r\n\t- b\r\n\r\n| x | y |\r\n|-|-|\r\n| 1 |\r\n| 2 | 3 | 4 |\r\n", nil)
		w.wantText(w.home+"/m", "🎉 bold my_file_name 2 * 3|a|b|x|y|1|2|3|4")
		bold := w.published(w.home + "/m").Content[0].Block.Annotations[0]
		wantSame(t, "the bold range", fmt.Sprint(bold.Starts, bold.Ends), "[2] [6]")
		w.want(w.write(w.home+"/m", w.read(w.home+"/m"), asUpdate), "unchanged", "true", "cids", "[]")

		w.refused("frontmatter from line 1 to line 3", w.home+"/n", "---\nname: [open\n---\nText", nil)
		w.refused("line 1: a comment has no frontmatter", w.home+"/m", "---\nnote: keep me\n---\nText", asComment)
		wantMention(t, w.write(w.home+"/o", "![](chart.png)", object{"name": "O"}).get("warning"), "Readers cannot load file://chart.png")
		images := "`![a](code.png)`\n\n![b](https://example.org/b.png)\n<!-- resolved: x -->\n![c](quoted.png)\n<!-- /resolved -->\n"
		w.want(w.write(w.home+"/o", images, asUpdate), "warning", absent)
		wantMention(t, w.write(w.home+"/o", images+"See ![d](ipfs://d) here", asUpdate).get("warning"), "Line 7: the image ipfs://d is left out")
	})

	scenario("update", func(t *testing.T, w *writer) {
		at := w.home + "/a"
		first := w.write(at, "One <!-- id:p -->\n\nTwo <!-- id:q -->\n\n| x | y |\n|-|-|\n| 1 | 2 |", object{"name": "A", "metadata": object{"status": "new", "kept": 1}}).get("version")
		before := w.published(at)
		second := w.write(at, strings.NewReplacer("One", "Uno", "| 2 ", "| 3 ").Replace(w.read(at)), asUpdate).get("version")
		w.wantText(at, "Uno|Two|x|y|1|3")
		var revised, idsBefore, ids []string
		fakesite.Walk(before.Content, func(b fakesite.Block) { idsBefore = append(idsBefore, b.ID) })
		fakesite.Walk(w.published(at).Content, func(b fakesite.Block) {
			if ids = append(ids, b.ID); b.Revision == second {
				revised = append(revised, b.Text)
			}
		})
		wantSame(t, "the blocks that changed", fmt.Sprint(revised), "[Uno 3]")
		wantSame(t, "the ids", fmt.Sprint(ids), fmt.Sprint(idsBefore))
		wantSame(t, "the generation", w.published(at).Generation, before.Generation)

		w.want(w.attempt("write", writing(at, "x", command("update", object{"expectedVersion": first}))),
			"type", "hypermedia_write_error", "message", "Document version conflict", "details.currentVersion", second)
		w.write(at, "", object{"action": "update", "name": "B", "metadata": object{"status": nil}, "input": object{"expectedVersion": second}})
		wantSame(t, "the metadata", fmt.Sprint(w.published(at).Metadata), "map[kept:1 name:B]")
		w.wantText(at, "Uno|Two|x|y|1|3")

		// An old version that was read can be written back.
		w.write(at, w.read(at+"?v="+first), asUpdate)
		w.wantText(at, "One|Two|x|y|1|2")
		for _, options := range []object{asUpdate, {"action": "delete"}} {
			w.refused("names one block", at+"#p", "", options)
		}
		w.refused("names one block", w.home, "", command("delete", object{"id": at + "#p"}))
		w.refused("names one block", w.home, "x", command("draft.create", object{"name": "D", "edit": at + "#p"}))
		last := w.published(at).Version
		wantMention(t, w.attempt("write", object{"address": at, "content": "", "options": asUpdate}).get("warning"), "deletes the whole body", at+"?v="+last)
		w.wantText(at, "")
		w.refused("nothing is published at", w.home+"/none", "x", asUpdate)
	})

	scenario("what markdown cannot say stays in the blocks that are left alone", func(t *testing.T, w *writer) {
		at, bo := w.home+"/a", w.colleague()
		w.write(at, "One <!-- id:p -->", object{"name": "A"})
		odd := func(text string) []fakesite.Node {
			return []fakesite.Node{{Block: fakesite.Block{ID: "odd", Type: "Paragraph", Text: text, Annotations: []fakesite.Annotation{
				{Type: "Spoiler", Starts: []int{0}, Ends: []int{2}},
				{Type: "Embed", Link: bo.URL, Starts: []int{3}, Ends: []int{4}, Attributes: object{"kind": "account"}},
			}}}}
		}
		revision := bo.Edit(at, nil, odd("Hi \ufffc"))
		w.want(w.write(at, w.read(at), asUpdate), "unchanged", "true")
		w.write(at, strings.Replace(w.read(at), "One", "Uno", 1), asUpdate)
		wantSame(t, "the block's revision", w.published(at).Content[0].Block.Revision, revision)

		text := w.read(at)
		bo.Edit(at, nil, odd("Yo \ufffc"))
		w.want(w.write(at, strings.Replace(text, "Uno", "Un", 1), asUpdate), "merged", "true")
		w.wantText(at, "Yo \ufffc|Un")
	})

	scenario("an edit between the read and the update", func(t *testing.T, w *writer) {
		at, bo := w.home+"/a", w.colleague()
		w.write(at, "One <!-- id:p -->\n\nTwo <!-- id:q -->\n\nThree <!-- id:r -->", object{"name": "A"})
		reader := w.inNewSession()
		text := reader.read(at + "?v=" + w.published(at).Version)
		bo.Edit(at, object{"name": "By Bo"}, []fakesite.Node{fakesite.Paragraph("q", "Dos"), fakesite.Paragraph("n", "Cero")}, "r")
		w.want(reader.write(at, strings.Replace(text, "One", "Uno", 1)+"\nFour", asUpdate), "merged", "true")
		w.wantText(at, "Cero|Uno|Dos|Four")
		wantSame(t, "the name", w.published(at).Metadata["name"], any("By Bo"))

		conflict := func(by *writer, address, content, reason string) {
			t.Helper()
			out := w.want(by.attempt("write", writing(address, content, asUpdate)), "message", "Document version conflict", "details.currentVersion", w.published(at).Version)
			wantMention(t, out.get("details.reason"), reason)
		}
		conflict(reader, at, text, "which you have not read")
		retry := writing(at, text, command("update", object{"expectedVersion": w.published(at).Version}))
		wantMention(t, reader.attempt("write", retry).get("details.reason"), "which you have not read")
		conflict(w, at, "A rewrite without ids", "block q")
		text, version := reader.read(at), w.published(at).Version
		bo.Edit(at, nil, []fakesite.Node{fakesite.Paragraph("p", "Ein")})
		conflict(reader, at, strings.Replace(text, "Uno", "Un", 1), "block p")
		conflict(w.inNewSession(), at+"?v="+version, strings.Replace(text, "Uno", "Un", 1), "block p")
		w.wantText(at, "Cero|Ein|Dos|Four")
		w.want(reader.write(at, strings.Replace(reader.read(at), "Ein", "Un", 1), asUpdate), "merged", absent)
		w.wantText(at, "Cero|Un|Dos|Four")
	})

	scenario("a script's read counts too", func(t *testing.T, w *writer) {
		at, bo := w.home+"/a", w.colleague()
		w.write(at, "One <!-- id:p -->\n\nTwo <!-- id:q -->", object{"name": "A"})
		root := w.launch(task(scripted(fmt.Sprintf(`const address = %q, {markdown} = await ctx.call("read", {address})
			await ctx.waitForEvent({signal: "go"})
			return ctx.call("write", {address, content: markdown.replace("One", "Uno"), options: {action: "update"}})`, at))))
		waiting := w.awaitWait(root, api.WaitEvent)
		bo.Edit(at, nil, []fakesite.Node{fakesite.Paragraph("q", "Dos")})
		call(w.user, &api.SignalRun{RunID: waiting.ID, Signal: "go"})
		w.awaitEnd(root)
		w.wantText(at, "Uno|Dos")
	})

	scenario("fork, move, redirect and delete", func(t *testing.T, w *writer) {
		a, f, g := w.home+"/a", w.home+"/f", w.home+"/g"
		first := w.write(a, "One", object{"name": "A"}).get("version")
		// The destination has had a higher generation than the source.
		w.write(f, "Gone", object{"name": "F"})
		w.want(w.write(f, "", object{"action": "delete"}), "command", "document.delete", "id", f)
		w.wantType(f, "tombstone")
		w.refused("nothing to delete", f, "", object{"action": "delete"})
		w.want(w.write(f, "", object{"action": "fork", "fromUrl": a}), "command", "document.fork", "id", f)
		w.write(f, "Copy", asUpdate)
		w.wantText(a, "One")

		w.refused("the address is taken", f, "", object{"action": "move", "toPath": "/a"})
		w.refused("stays in its space", f, "", object{"action": "move", "toPath": w.site.Author("Ada").URL + "/f"})
		w.refused("cannot be deleted, moved or redirected", w.home, "", object{"action": "move", "toPath": "/h"})
		w.want(w.write(f, "", object{"action": "move", "toPath": "g"}), "destination", g, "ref.command", "document.fork", "ref.id", g, "redirect.id", f, "redirect.target", g)
		w.wantText(g, "Copy")
		w.wantType(f, "redirect")
		w.refused("redirects to "+g, f, "x", asUpdate)
		w.refused("redirects to "+g, g, "", object{"action": "redirect", "toUrl": f})
		w.write(g, "", object{"action": "move", "toPath": "/f"})
		w.wantText(f, "Copy")

		w.want(w.write(f, "", object{"action": "redirect", "toUrl": a, "input": object{"republish": true}}), "id", f, "target", a)
		wantSame(t, "republish", w.site.Resource(f)["republish"], any(true))
		w.write(g, "", command("redirect", object{"to": a}))
		w.write(w.home, "", command("delete", object{"id": g}))
		w.wantType(g, "tombstone")
		w.write(w.home, "", object{"action": "fork", "fromUrl": a, "input": object{"destination": g}})

		w.write(a, "Two", asUpdate)
		w.refused("would ignore a lower one", a, "", command("document.ref", object{"genesis": first, "version": first, "generation": 1}))
		w.refused("options.input.genesis has", a, "", command("document.ref", object{"genesis": strings.Repeat("z", 33<<10), "version": first}))
		w.want(w.write(a, "", command("document.ref", object{"genesis": first, "version": first})), "id", a, "version", first)
		w.wantText(a, "One")
	})

	scenario("another's space", func(t *testing.T, w *writer) {
		ada := w.site.Author("Ada")
		log, before := ada.Create("/log", object{"name": "Log"}, fakesite.Paragraph("p", "Hers")), w.signedBlobs()
		ada.Grant(w.identity.AccountID, "/lo")
		for _, options := range []object{{"name": "I"}, {"action": "update", "name": "I"}, {"action": "delete"}, {"action": "fork", "fromUrl": w.home}, {"action": "move", "toPath": "/lo"}} {
			w.refused("has no permission to write at", log, "", options)
		}
		wantSame(t, "the blobs sent without permission", w.signedBlobs(), before)
		ada.Grant(w.identity.AccountID, "/log")
		w.write(log+"/day", "Mine", object{"name": "Day"})
		w.write(log, "Ours", asUpdate)
		w.wantText(log, "Ours")

		// What is private stays so.
		doc := w.published(log)
		ada.Publish(&fakesite.Ref{Path: "/log", Genesis: fakesite.Link(doc.Genesis()), Heads: []fakesite.Link{fakesite.Link(doc.Version)}, Generation: doc.Generation, Visibility: "Private"})
		w.write(log, "Secret", asUpdate)
		w.write(log, "Hush", asComment)
		wantSame(t, "the document's visibility", written(w.site.Resource(log)).get("document.visibility"), "PRIVATE")
		wantSame(t, "the comment's visibility", w.site.Comments(log)[0].Visibility, "Private")
	})

	scenario("links", func(t *testing.T, w *writer) {
		ada, at := w.site.Author("Ada"), w.home+"/a"
		comment := ada.Comment(ada.URL, fakesite.Paragraph("k", "Hi"))
		named, dead := object{"name": "A"}, "[x]("+ada.URL+"/nope)"
		w.refused("lead to nothing: "+ada.URL+"/nope", at, dead, named)
		w.refused("lead to nothing", at, "[@Nobody]("+w.site.AuthorOf(fileNoise(2, 32)).URL+"/:profile)", named)
		w.refused("hm://docs/x is malformed", at, "[x](hm://docs/x)", object{"name": "A", "skipLinkCheck": true})
		wantMention(t, w.attempt("write", object{"address": at, "content": dead, "options": named, "dryRun": true}).get("error"), "lead to nothing")
		w.write(at, fmt.Sprintf("[@Ada](%s/:profile) <%[1]s> [self](%s#b) [dir](%[1]s/:directory) [c](%[1]s/:comments/%[3]s)", ada.URL, at, comment.Record), named)
		w.write(at, dead, object{"action": "update", "skipLinkCheck": true})
	})

	scenario("dry runs", func(t *testing.T, w *writer) {
		at := w.home + "/a"
		w.write(at, "One", object{"name": "A"})
		call(w.user, w.fileWrite("dry.txt", []byte("never published")))
		before := w.signedBlobs()
		dry := func(address, content string, options object) written {
			input := writing(address, content, options)
			input["dryRun"] = true
			return w.want(w.attempt("write", input), "dryRun", "true", "cids", absent, "version", absent)
		}
		w.want(dry(w.home+"/b", "Text", object{"name": "B"}), "id", w.home+"/b", "metadata.name", "B", "blockCount", "1")
		w.want(dry(at, "", object{"action": "update", "name": "A2"}), "id", at, "metadataOnly", "true")
		w.want(dry(at, "x\n\ny", asUpdate), "blockCount", "2")
		w.want(dry(at, "Hi", asComment), "target", at, "commentId", absent)
		w.want(dry(at, "", object{"action": "move", "toPath": "/b"}), "destination", w.home+"/b", "ref", absent)
		dry(at, "", object{"action": "delete"})
		dry(w.home, "", command("profile.update", object{"name": "Renamed"}))
		w.want(dry(w.home, "x", object{"action": "draft.create", "name": "D"}), "draftId", absent)
		wantSame(t, "the deliveries of a dry file", w.site.Deliveries(dry("ipfs://", "", object{"fromPath": "dry.txt"}).get("cid")), 0)
		wantSame(t, "the blobs after dry runs", w.signedBlobs(), before)
		w.want(w.write(w.home, "", object{"action": "draft.list"}), "drafts", "[]")
		wantSame(t, "the label", call(w.user, &api.ListSigningIdentities{}).Identities[0].Label, "Eve")
		wantMention(t, w.attempt("write", object{"address": at, "options": asUpdate, "dryRun": "yes"}).get("error"), "dryRun must be true or false")
	})

	scenario("from memory", func(t *testing.T, w *writer) {
		beside, top := fileNoise(3, 300<<10), []byte("top")
		call(w.user, w.fileWrite("n/my pic.png", beside))
		call(w.user, w.fileWrite("my pic.png", []byte("hidden by the one beside")))
		call(w.user, w.fileWrite("logo.png", top))
		note := "---\ncover: logo.png\n---\nHi <!-- id:p -->\n\n![p](my%20pic.png) <!-- id:i -->\n\n![w](https://example.org/w.png) <!-- id:w -->"
		call(w.user, w.fileWrite("n/weekly-note.md", []byte(note)))
		fromPath, at := object{"fromPath": "~/memory/n/weekly-note.md"}, w.home+"/weekly-note"
		w.want(w.write(w.home, "", fromPath), "command", "document.create", "id", at, "memoryPath", "n/weekly-note.md", "imagesUploaded", "2",
			"url", w.site.URL+"/hm/"+w.identity.AccountID+"/weekly-note")
		doc := w.published(at)
		wantSame(t, "the name", doc.Metadata["name"], any("Weekly note"))
		for link, want := range map[string][]byte{doc.Content[1].Block.Link: beside, doc.Metadata["cover"].(string): top} {
			if got, err := w.site.File(strings.TrimPrefix(link, "ipfs://")); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s has %d bytes, want %d: %v", link, len(got), len(want), err)
			}
		}
		wantSame(t, "the web image", doc.Content[2].Block.Link, "https://example.org/w.png")

		w.want(w.write(w.home, "", fromPath), "unchanged", "true", "imagesUploaded", absent)
		call(w.user, w.fileWrite("n/weekly-note.md", []byte(strings.Replace(note, "Hi", "Hello", 1))))
		w.want(w.write(w.home, "", fromPath), "command", "document.update")
		w.wantText(at, "Hello|p|w")

		// Both names have the slug "untitled".
		call(w.user, w.fileWrite("海.md", []byte("Sea")))
		call(w.user, w.fileWrite("山.md", []byte("Hill")))
		w.write(w.home, "", object{"fromPath": "海.md"})
		w.want(w.write(w.home, "", object{"fromPath": "海.md"}), "command", "document.update")
		w.refused("Put a path in the address", w.home, "", object{"fromPath": "山.md"})

		w.refused(`unknown key "name"`, at, "", object{"fromPath": "n/weekly-note.md", "name": "N"})
		w.refused("Memory file not found", at, "", object{"fromPath": "absent.md"})
		w.refused("write ipfs://", at, "", object{"fromPath": "n/my pic.png"})
		call(w.user, w.fileWrite("n/weekly-note.md", []byte("![](../../etc/passwd)")))
		w.refused(`the image "../../etc/passwd" is neither`, at, "", fromPath)
	})

	scenario("files", func(t *testing.T, w *writer) {
		large := fileNoise(4, 9<<20) // three requests
		for path, data := range map[string][]byte{"large.bin": large, "empty.png": {}} {
			call(w.user, w.fileWrite(path, data))
			out := w.want(w.write("ipfs://", "", object{"fromPath": "~/memory/" + path}), "path", path)
			if got, err := w.site.File(out.get("cid")); err != nil || !bytes.Equal(got, data) || out["size"] != float64(len(data)) {
				t.Errorf("the site has %d bytes of %v: %v", len(got), out, err)
			}
			uploaded := call(w.user, &api.UploadAgentMemoryFileToIpfs{AgentID: w.agentID, Path: path})
			w.want(out, "cid", uploaded.CID, "url", uploaded.URL)
		}
		attached := w.attachFile("a.txt", []byte("hello hypermedia\n"))
		w.want(w.write("ipfs://", "", object{"fromAttachment": attached.ID}), "id", attached.ID, "name", "a.txt", "cid", w.site.AddFile([]byte("hello hypermedia\n")))
		w.refused("give one of", "ipfs://", "", nil)
		w.refused("takes no content", "ipfs://", "x", nil)
		w.refused(`unknown key "path"`, "ipfs://", "", object{"path": "large.bin"})
	})

	scenario("grants, signers and policies", func(t *testing.T, w *writer) {
		named := object{"name": "A"}
		call(w.user, w.fileWrite("private/a.md", []byte("x")))
		other := call(w.user, &api.CreateSigningIdentity{Label: "Fay"}).Identity
		w.refused("matches none", w.home+"/a", "x", object{"name": "A", "signer": object{"publicKey": other.AccountID}})
		w.define(func(d *api.AgentDefinition) { d.SigningKeys = []string{w.identity.Name, other.Name} })
		w.refused("must choose one signing identity", w.home+"/a", "x", named)
		w.want(w.write("hm://"+other.AccountID+"/a", "x", object{"name": "A", "signer": object{"profileName": "Fay"}}), "signer.publicKey", other.AccountID)
		w.write(w.home+"/a", "x", object{"name": "A", "signer": object{"publicKey": w.identity.AccountID}})

		child := func(policy object, input object) string {
			_, answer := w.inNewSession().perform(use("delegate", object{"brief": task(use("write", input)), "policy": policy}))
			return answer
		}
		wantMention(t, child(object{"signingKeys": []string{other.Name}}, writing(w.home+"/a", "Hi", asComment)), "Commented on", "Fay")
		wantMention(t, child(object{"signingKeys": []string{}}, writing(w.home+"/a", "Hi", asComment)), "policy leaves it no signing identity")
		wantMention(t, child(object{"memoryPaths": []string{"public"}}, writing("ipfs://", "", object{"fromPath": "private/a.md"})), "keeps it out of ~/memory/private")
		wantMention(t, child(object{"tools": []string{"write.ipfs"}}, writing("ipfs://", "", object{"fromPath": "private/a.md"})), "needs the permission read.memory")
		call(w.user, w.fileWrite("note.md", []byte("![](private/a.md)")))
		wantMention(t, child(object{"tools": []string{"write.hm", "read.memory"}},
			writing(w.home, "", object{"fromPath": "note.md", "signer": object{"profileName": "Eve"}})), "needs the permission write.ipfs")

		w.define(func(*api.AgentDefinition) {})
		w.refused("has no signing identity", w.home+"/b", "x", named)
		w.define(func(d *api.AgentDefinition) { d.SigningKey, d.Tools = w.identity.Name, &[]string{"search"} })
		w.refused("lacks the publish grant", w.home+"/b", "x", named)
		w.refused("lacks the publish grant", "ipfs://", "", object{"fromPath": "private/a.md"})
	})

	scenario("guides", func(t *testing.T, w *writer) {
		for _, topic := range strings.Fields("ipfs documents comments capabilities contacts profiles drafts") {
			guide := w.want(w.attempt("read", object{"address": "~/tools/write/" + topic}), "name", "write/"+topic, "kind", "guide")
			wantMention(t, guide.get("markdown"), "options")
		}
	})
}
