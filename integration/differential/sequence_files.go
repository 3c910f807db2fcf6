package main

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

func init() {
	sequences["memory"] = memory
	sequences["downloads"] = downloads
	sequences["attachments"] = attachments
	sequences["uploads"] = uploads
}

func memory(s *side) {
	c := s.chat(nil)
	c.do("empty", "ListAgentMemory", c.agent)
	files := map[string]obj{
		"text": {"path": "notes/a.md", "content": "# A\r\n" + worldly}, "empty": {"path": "empty.txt", "content": ""},
		"bytes": {"path": "b.png", "content": []byte{0x89, 0xff, 0}}, "text as bytes": {"path": "c.json", "content": []byte("{}")},
		"text with NUL": {"path": "nul", "content": "a\x00b"}, "bytes with a byte-order mark": {"path": "bom.csv", "content": []byte("\ufeffa,b")},
		"worldly path": {"path": worldly + "/ü.TXT"}, "untidy path": {"path": `/x\.//y/./z.md/`}, "padded path": {"path": " p / q.md "},
		"hidden": {"path": ".hidden"}, "capital": {"path": "Zebra.md"}, "beside a folder": {"path": "notes.md"}, "home prefix": {"path": "~/memory/h.md"},
		"16 segments": {"path": strings.Repeat("d/", 15) + "f"},
	}
	for _, label := range slices.Sorted(maps.Keys(files)) {
		file := with(with(c.agent, obj{"content": "x"}), files[label])
		c.do(label, "WriteAgentMemoryFile", file)
		c.do(label, "ReadAgentMemoryFile", with(file, obj{"content": absent{}}))
	}
	types := obj{}
	for extension := range strings.FieldsSeq("txt md markdown html htm css js mjs ts tsx py sh json jsonl yaml yml toml xml csv tsv svg png jpg jpeg gif webp avif ico pdf mp3 wav ogg m4a mp4 webm mov zip gz tar docx xlsx wasm log") {
		types[extension] = at(c.setUp("WriteAgentMemoryFile", with(c.agent, obj{"path": "types/a." + extension, "content": "x"})), "entry.mimeType")
	}
	s.record("media types", types)
	c.do("a folder", "DeleteAgentMemoryFile", with(c.agent, obj{"path": "types"}))
	c.do("all", "ListAgentMemory", c.agent)
	c.vary("ListAgentMemoryDir", c.agent, map[string]obj{"the root": {}, "a folder": {"path": "notes"}})
	for _, action := range []string{"ReadAgentMemoryFile", "WriteAgentMemoryFile", "DeleteAgentMemoryFile"} {
		c.vary(action, with(c.agent, obj{"content": "x"}), map[string]obj{
			"without a path": {}, "the root": {"path": "/"}, "an empty path": {"path": ""}, "climbing": {"path": "a/../../b"}, "NUL in the path": {"path": "a\x00"},
			"17 segments": {"path": strings.Repeat("e/", 16) + "f"}, "a long path": {"path": strings.Repeat(strings.Repeat("x", 200)+"/", 3)},
			"missing": {"path": "missing/" + action}, "notes": {"path": "notes"}, "under a file": {"path": "empty.txt/a"}, "of an unknown agent": {"agentId": unknownID, "path": "a"},
		})
	}
	c.vary("WriteAgentMemoryFile", with(c.agent, obj{"path": "c.json"}), map[string]obj{"without content": {}, "a number": {"content": 1}, "replacing": {"content": "[1]"}})
	c.do("the only file of a folder", "DeleteAgentMemoryFile", with(c.agent, obj{"path": "x/y/z.md"}))
	c.do("after deletes", "ListAgentMemory", c.agent)
}

func downloads(s *side) {
	c := s.chat(nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/report.csv", http.StatusFound)
		case "/missing":
			http.NotFound(w, r)
		default:
			w.Header()["Content-Type"] = r.URL.Query()["type"]
			_, _ = w.Write([]byte("a,b\r\n"))
		}
	}))
	defer site.Close()
	s.names[site.URL] = "site"
	c.vary("DownloadAgentMemoryFile", c.agent, map[string]obj{
		"named by its URL": {"url": site.URL + "/a/data.csv?type=text/csv"}, "with a path": {"url": site.URL + "/a.csv?type=text/csv", "path": "in/b.txt"},
		"without an extension": {"url": site.URL + "/picture?type=image/png"}, "with a charset": {"url": site.URL + "/page?type=text/html%3B+charset=utf-8"},
		"to a path without an extension": {"url": site.URL + "/a?type=image/png", "path": "in/c"}, "without a name": {"url": site.URL + "/?type=text/plain"},
		"with an escaped name": {"url": site.URL + "/caf%C3%A9%20x.txt"}, "redirected": {"url": site.URL + "/moved"}, "missing": {"url": site.URL + "/missing"},
		"refused": {"url": "http://127.0.0.1:1/a"}, "not HTTP": {"url": "gopher://127.0.0.1:1/a"}, "not a URL": {"url": "a b"}, "without a URL": {},
		"climbing": {"url": site.URL + "/a.txt", "path": "../a"}, "with an empty path": {"url": site.URL + "/e.txt", "path": ""},
	})
	c.do("after downloads", "ListAgentMemory", c.agent)
}

func attachments(s *side) {
	c := s.chat(nil)
	file := with(c.session, obj{"name": worldly + ".txt", "content": []byte("\ufeffone\r\n"), "mimeType": "text/plain"})
	id := at(c.do("new", "UploadSessionAttachment", file), "attachment.id")
	c.vary("UploadSessionAttachment", with(file, obj{"content": []byte("other")}), badNames("name"))
	c.vary("UploadSessionAttachment", file, map[string]obj{
		"the same bytes": {"name": "copy.txt"}, "empty": {"content": []byte{}}, "as text": {"content": "text"}, "to an unknown session": {"sessionId": unknownID},
		"without a type": {"name": "a.png", "content": []byte{1}, "mimeType": absent{}}, "with an empty type": {"name": "a.png", "content": []byte{2}, "mimeType": ""},
		"named like a path": {"name": `../a\b/c.txt`, "content": []byte{3}}, "with an untidy type": {"content": []byte{4}, "mimeType": " Text/Plain; charset=utf-8"},
	})
	c.vary("ReadSessionAttachment", with(c.session, obj{"attachmentId": id}), map[string]obj{
		"whole": {}, "unknown": {"attachmentId": strings.Repeat("0", 64)}, "with a broken id": {"attachmentId": "../x"},
		"of another session": c.newSession("other").session,
	})
	attach := func(id any) obj { return obj{"type": "attachment", "id": id} }
	c.vary("MessageSession", c.session, map[string]obj{
		"twice attached": {"content": list{textPart("Look"), attach(id), attach(id)}}, "only an attachment": {"content": list{attach(id)}},
		"an unknown attachment": {"content": list{textPart("Look"), attach(strings.Repeat("0", 64))}},
	})
	c.do("with an attachment", "GetSession", c.session)

	c.invoke("an attachment", "read", obj{"address": fmt.Sprint("attachment:", id)})
	c.invoke("from an attachment", "write", obj{"address": "~/memory/kept.txt", "options": obj{"fromAttachment": id}})
}

func uploads(s *side) {
	c := s.chat(nil)
	toMemory := with(c.agent, obj{"kind": "memory", "path": "/big/" + worldly + ".bin"})
	toSession := with(c.session, obj{"kind": "session-attachment", "name": "clip.mp4", "mimeType": "video/mp4"})
	c.vary("BeginFileUpload", obj{"target": toMemory, "size": 1}, map[string]obj{
		"empty": {"size": 0}, "negative": {"size": -1}, "fractional": {"size": 1.5}, "over 2 GiB": {"size": int64(2<<30 + 1)},
		"over 100 MiB": {"target": toSession, "size": 100<<20 + 1}, "without a target": {"target": absent{}}, "of an unknown kind": {"target": obj{"kind": "disk"}},
		"climbing": {"target": with(toMemory, obj{"path": "../a"})}, "to the root": {"target": with(toMemory, obj{"path": "/"})}, "nameless": {"target": with(toSession, obj{"name": absent{}})},
		"to an unknown agent": {"target": with(toMemory, obj{"agentId": unknownID})}, "to an unknown session": {"target": with(toSession, obj{"sessionId": unknownID})},
	})
	begin := func(label string, target obj, size int) obj {
		return obj{"uploadId": s.name(label, c.do(label, "BeginFileUpload", obj{"target": target, "size": size}), "uploadId")}
	}
	data := bytes.Repeat([]byte("0123456789\xff"), 300_000)
	for _, target := range []obj{toMemory, toSession} {
		label := fmt.Sprint(target["kind"])
		upload := begin(label, target, len(data))
		c.do(label+" first", "AppendFileUploadChunk", with(upload, obj{"offset": 0, "content": data[:3<<20]}))
		c.do(label+" early", "CommitFileUpload", upload)
		c.vary("AppendFileUploadChunk", with(upload, obj{"offset": 3 << 20, "content": []byte{1}}), map[string]obj{
			label + " behind": {"offset": 0}, label + " ahead": {"offset": 3<<20 + 1}, label + " empty": {"content": []byte{}},
			label + " past the size": {"content": data}, label + " as text": {"content": "a"}, label + " without an offset": {"offset": absent{}},
		})
		s.account("stranger").do(label+" as a stranger", "CommitFileUpload", upload)
		c.do(label+" last", "AppendFileUploadChunk", with(upload, obj{"offset": 3 << 20, "content": data[3<<20:]}))
		c.do(label, "CommitFileUpload", upload)
		c.do(label+" again", "CommitFileUpload", upload)
	}
	c.do("uploaded", "ReadAgentMemoryFile", toMemory)

	upload := begin("large", toMemory, 9<<20)
	c.do("over 8 MiB", "AppendFileUploadChunk", with(upload, obj{"offset": 0, "content": make([]byte, 8<<20+1)}))
	writer := s.account("writer")
	c.setUp("InviteAgentCollaborator", with(c.agent, obj{"accountId": writer.id, "role": "writer"}))
	writer.setUp("AcceptAgentInvite", c.agent)
	writer.do("by another writer", "AppendFileUploadChunk", with(upload, obj{"offset": 0, "content": []byte{1}}))
	c.do("open", "AbortFileUpload", upload)
	c.do("again", "AbortFileUpload", upload)
	for range 8 {
		c.setUp("BeginFileUpload", obj{"target": toMemory, "size": 1})
	}
	c.do("a ninth", "BeginFileUpload", obj{"target": toMemory, "size": 1})
}
