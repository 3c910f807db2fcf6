package fakesite

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

func exchange(t *testing.T, s *Site, path string, cborBody any) (int, any) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+path, nil))
	if cborBody != nil {
		request = must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, bytes.NewReader(must(encoding.Marshal(cborBody)))))
		request.Header.Set("Content-Type", "application/cbor")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data := must(io.ReadAll(response.Body))
	var answer any
	if json.Unmarshal(data, &answer) != nil {
		answer = string(data)
	}
	return response.StatusCode, answer
}

// differences lists where two JSON values differ, apart from what varies from run to run.
func differences(path string, got, want any) (found []string) {
	gotFields, _ := got.(object)
	gotItems, _ := got.([]any)
	switch want := want.(type) {
	case object:
		both := maps.Clone(want)
		maps.Copy(both, gotFields)
		for name := range both {
			a, inGot := gotFields[name]
			b, inWant := want[name]
			switch {
			case name == "meta":
			case inGot != inWant:
				found = append(found, fmt.Sprintf("%s.%s: present %t, want %t", path, name, inGot, inWant))
			case name == "eventAtMs" || name == "nextPageToken":
				found = append(found, differences(path+"."+name, a == "", b == "")...)
			default:
				found = append(found, differences(path+"."+name, a, b)...)
			}
		}
		return found
	case []any:
		if gotItems != nil && len(gotItems) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), gotItems[i], want[i])...)
			}
			return found
		}
	}
	if !reflect.DeepEqual(got, want) {
		found = append(found, fmt.Sprintf("%s: %v, want %v", path, got, want))
	}
	return found
}

func TestAnswersAsARealSiteDid(t *testing.T) {
	var vectors struct {
		Blobs     []struct{ Name, CID, Hex string }
		Exchanges []struct {
			Name, Path, Note string
			Publishes        []string
			CBORBody, Body   any
			Status           int
		}
	}
	for _, file := range []string{"blobs", "site-responses"} {
		if err := json.Unmarshal(must(os.ReadFile("testdata/"+file+".json")), &vectors); err != nil {
			t.Fatal(err)
		}
	}
	blobs := map[string]upload{}
	for _, blob := range vectors.Blobs {
		blobs[blob.Name] = upload{blob.CID, must(hex.DecodeString(blob.Hex))}
	}
	s := Start(t)
	s.AddFile([]byte("hello hypermedia\n"))
	// These exchanges describe their requests in words.
	described := map[string]any{
		"publish-without-cid":  object{"blobs": []upload{{Data: blobs["profile-name-only"].Data}}},
		"publish-cid-mismatch": object{"blobs": []upload{{blobs["ref"].CID, blobs["home-genesis"].Data}}},
	}
	token, compared := "", 0
	for _, e := range vectors.Exchanges {
		key, _, _ := strings.Cut(strings.TrimPrefix(e.Path, "/api/"), "?")
		unanswered := queries[key] == nil && actions[key] == nil && e.Status != http.StatusNotFound && e.Name != "ipfs-small"
		if unanswered || (e.Note != "" && described[e.Name] == nil) || e.Name == "events-document-mention" {
			continue
		}
		body := e.CBORBody
		if e.Note != "" {
			body = described[e.Name]
		} else if e.Publishes != nil {
			var uploads []upload
			for _, name := range e.Publishes {
				uploads = append(uploads, blobs[name])
			}
			body = object{"blobs": uploads}
		}
		status, got := exchange(t, s, strings.Replace(e.Path, "pageToken=MTI", "pageToken="+token, 1), body)
		if e.Name == "events-page-1" {
			token = got.(object)["json"].(object)["nextPageToken"].(string)
		}
		if compared++; status != e.Status {
			t.Errorf("%s: status %d, want %d: %v", e.Name, status, e.Status, got)
		} else if status != http.StatusBadRequest { // whose text is a validator's dump
			for _, difference := range differences(e.Name, got, e.Body) {
				t.Error(difference)
			}
		}
	}
	if compared < 45 {
		t.Errorf("compared only %d exchanges", compared)
	}
}

// signedRef signs a Ref with extra fields, which the typed blobs could not hold.
func signedRef(a *Author, extra object) upload {
	head := Link(must(a.site.Document(a.URL)).Version)
	ref := object{"type": "Ref", "signer": UID(a.UID), "ts": stamp(), "sig": make([]byte, 64), "path": "/x", "genesisBlob": head, "heads": []Link{head}}
	maps.Copy(ref, extra)
	maps.DeleteFunc(ref, func(_ string, value any) bool { return value == nil })
	ref["sig"] = ed25519.Sign(ed25519.NewKeyFromSeed(a.Seed), must(encoding.Marshal(ref)))
	return upload{Data: must(encoding.Marshal(ref))}
}

func TestRefusesARequestWhole(t *testing.T) {
	s := Start(t)
	ada := s.Author("Ada")
	before := s.Blocks()
	for cause, bad := range map[string]upload{
		"invalid signature":  signedRef(ada, object{"visibility": ""}),
		"unknown field":      signedRef(ada, object{"extra": 1}),
		"on home documents":  signedRef(ada, object{"path": nil, "heads": []Link{}}),
		"invalid path":       signedRef(ada, object{"path": "/a/"}),
		"resource_exhausted": {Data: must(encoding.Marshal(make([]byte, MaxRequest)))},
	} {
		status, answer := exchange(t, s, "/api/PublishBlobs", object{"blobs": []upload{signedRef(ada, nil), bad}})
		if status != http.StatusInternalServerError || !strings.Contains(fmt.Sprint(answer), cause) || s.Blocks() != before {
			t.Errorf("%s: status %d, %v, and %d new blocks", cause, status, answer, s.Blocks()-before)
		}
	}
}

func TestRefsGenerationsAndPermission(t *testing.T) {
	s := Start(t)
	ada, bo := s.Author("Ada"), s.Author("Bo")
	log := ada.Create("/log", object{"name": "Log"}, Paragraph("a", "one"), Paragraph("b", "two"))
	first := log + "?v=" + must(s.Document(log)).Version
	expect := func(when, want string) {
		t.Helper()
		got := s.Resource(log)["type"]
		if doc, err := s.Document(log); err == nil {
			got = Text(doc.Content)
		}
		if got != want {
			t.Errorf("%s: %q, want %q", when, got, want)
		}
	}
	bo.Edit(first, nil, []Node{Paragraph("a", "uno")})
	expect("without permission", "one\ntwo")
	ada.Grant(bo.UID, "/lo")
	expect("with permission for another path", "one\ntwo")
	ada.Grant(bo.UID, "/log")
	ada.Edit(first, nil, []Node{Paragraph("b", "dos")})
	expect("after concurrent edits", "uno\ndos")
	if version := must(s.Document(log)).Version; len(headsOf(version)) != 2 {
		t.Errorf("version %s, want two heads", version)
	}
	ada.Delete(log)
	expect("after a tombstone", "tombstone")
	ada.Create("/log", object{"name": "New"}, Paragraph("c", "three"))
	expect("in a higher generation", "three")

	doc := must(s.Document(log))
	ahead := ada.Publish(&Change{Header: Header{TS: time.Now().Add(time.Hour).UnixMilli()}, Genesis: doc.genesis, Deps: headsOf(doc.Version), Depth: 1})
	ada.Publish(&Ref{Path: "/log", Genesis: doc.genesis, Heads: []Link{Link(ahead)}, Generation: doc.Generation})
	expect("after a change from the future", "error")
}

func TestFeedHasEmptyPagesAndLateMentions(t *testing.T) {
	s := Start(t)
	ada, bo := s.Author("Ada"), s.Author("Bo")
	expect := func(size int, want string) {
		t.Helper()
		_, answer := exchange(t, s, fmt.Sprintf("/api/ListEvents?order=observed&pageSize=%d", size), nil)
		page, ids := answer.(object)["json"].(object), []string{}
		for _, event := range objects(page["events"]) {
			ids = append(ids, event["feedEventId"].(string))
		}
		if got := strings.Join(ids, " "); got != want || page["nextPageToken"] == "" {
			t.Errorf("events %q and token %q, want %q and a token", got, page["nextPageToken"], want)
		}
	}
	own := must(s.Document(ada.Create("/own", object{"name": "Questions"}, Mention("m", "Ask ", bo.URL+"/:profile"))))
	refs := Stored[*Ref](s)
	expect(2, "blob-"+refs[len(refs)-1].CID+" mention-"+own.Version+"--"+bo.URL+"/:profile")

	release := s.HoldMentions()
	comment := bo.Comment(ada.URL, Mention("k", "Hi ", ada.URL))
	bo.Publish(&Profile{Name: "Bo again"})
	expect(1, "")
	expect(2, "blob-"+comment.CID)
	release()
	expect(1, "mention-"+comment.CID+"--"+ada.URL)
}
