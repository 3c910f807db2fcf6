package main

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
)

func init() {
	sequences["routes"] = routes
	sequences["envelopes"] = envelopes
	sequences["protocols"] = protocols
	sequences["signers"] = signers
}

func routes(s *side) {
	a := s.account("owner")
	try := func(label, method, path string, header http.Header, body []byte) {
		answer, headers, err := s.exchange(method, path, header, body)
		must(err)
		seen := obj{"Content-Type": mediaTypeOf(headers)}
		for name := range headers {
			if strings.HasPrefix(name, "Access-Control-") || strings.HasPrefix(name, "X-Agents-") {
				seen[name] = headers.Get(name)
			}
		}
		s.record(strings.TrimSpace(method+" "+path+" "+label), with(answer, obj{"headers": seen}))
	}
	listAgents := func() []byte { return encode(a.envelope("ListAgents", nil)) }
	for _, prefix := range []string{"/api", "/agents/api", "/hm/api/agents", "/hm/api/apps"} {
		try("", "POST", prefix+"/message", cborHeader, listAgents())
		try("", "OPTIONS", prefix+"/message", http.Header{"Origin": {"http://localhost:5173"}, "Access-Control-Request-Method": {"POST"}}, nil)
		try("", "GET", prefix+"/health", nil, nil)
		try("", "GET", prefix+"/version", nil, nil)
	}
	for _, request := range []string{
		"GET /", "GET /agents", "GET /agents/", "GET /api", "GET /api/message", "PUT /api/message", "DELETE /api/message",
		"POST /api/health", "OPTIONS /api/health", "HEAD /api/health", "GET /api/health/", "GET /api/health?x=1", "GET /API/HEALTH",
		"GET //api/health", "GET /agents/ws", "POST /agents/ws", "GET /ws", "GET /api/ws", "GET /favicon.ico",
	} {
		method, path, _ := strings.Cut(request, " ")
		try("", method, path, nil, nil)
	}
	for _, mediaType := range []string{"", "application/json", "APPLICATION/CBOR", "application/cbor; charset=utf-8", "application/cbor-seq"} {
		try("as "+mediaType, "POST", "/api/message", http.Header{"Content-Type": {mediaType}}, listAgents())
	}
	try("from a web page", "POST", "/api/message", http.Header{"Content-Type": {"application/cbor"}, "Origin": {"https://example.com"}}, listAgents())
}

func envelopes(s *side) {
	a, other := s.account("owner"), s.account("other")
	valid := func() obj { return a.envelope("ListAgents", nil) }
	dated := func(ts any) obj { return a.envelope("ListAgents", obj{"ts": ts}) }
	signed := func(changes obj) obj { return a.adding(changes).envelope("ListAgents", nil) }
	now := time.Now().UnixMilli()
	bodies := map[string][]byte{
		"empty": nil, "not CBOR": []byte("hello"), "cut short": encode(valid())[:40], "trailing bytes": append(encode(valid()), 0),
		"indefinite map": {0xbf, 0xff}, "padded integer": {0x18, 0x01}, "repeated key": {0xa2, 0x61, 'a', 1, 0x61, 'a', 2},
		"integer key": {0xa1, 1, 2}, "time tag": {0xc1, 1}, "NaN": {0xf9, 0x7e, 0},
		"null": {0xf6}, "a list": encode(list{}), "a text": encode("AgentsAction"), "an empty map": encode(obj{}),
		"undefined signed as null": bytes.Replace(encode(signed(obj{"note": nil})), []byte("note\xf6"), []byte("note\xf7"), 1),
	}
	for label, envelope := range map[string]obj{
		"valid": valid(), "unknown keys": signed(obj{"a": 1, "later": obj{"x": list{1.5}}}),
		"wrong type": signed(obj{"type": "Other"}), "no type": signed(obj{"type": absent{}}),
		"short signer": signed(obj{"signer": a.principal()[:33]}), "signer as text": signed(obj{"signer": a.id}),
		"no account": signed(obj{"account": absent{}}), "account of another key type": signed(obj{"account": append([]byte{0x80, 0x24}, make([]byte, 33)...)}),
		"no action": signed(obj{"action": absent{}}), "action as text": signed(obj{"action": "ListAgents"}),
		"nameless action": a.envelope("", obj{"_": absent{}}), "unknown action": a.envelope("Dance", nil),
		"Subscribe":    a.envelope("Subscribe", obj{"key": "account/" + a.id}),
		"no signature": with(valid(), obj{"sig": absent{}}), "short signature": with(valid(), obj{"sig": make([]byte, 63)}),
		"zero signature": with(valid(), obj{"sig": make([]byte, 64)}), "key added after signing": with(valid(), obj{"a": 1}),
		"signed by another key": signed(obj{"signer": other.principal(), "account": other.principal()}),
		"for another account":   signed(obj{"account": other.principal()}),
		"no time":               dated(absent{}), "time as text": dated("now"), "time with a fraction": dated(float64(now) + 0.5), "time in seconds": dated(now / 1000),
		"2 minutes old": dated(now - 120_000), "6 minutes old": dated(now - 360_000), "6 minutes ahead": dated(now + 360_000),
	} {
		bodies[label] = encode(envelope)
	}
	for _, label := range slices.Sorted(maps.Keys(bodies)) {
		// Clients read these messages, so their wording counts.
		s.record(label+", in words", at(s.post(label, bodies[label]), "message"))
	}
	s.post("a read sent again", bodies["valid"])

	c := s.chat(nil)
	write := encode(c.envelope("CreateSession", c.agent))
	s.record("a write sent again has one effect", at(s.post("a write", write), "sessionId") == at(s.post("a write sent again", write), "sessionId"))
}

func protocols(s *side) {
	c := s.chat(nil)
	empty := c.newAgent("empty agent")
	for _, protocol := range []any{absent{}, 1, 2, 3, 99, 0, -1, 2.5, "3"} {
		label, client := "at protocol "+show(protocol), c.adding(obj{"protocol": protocol})
		client.do(label, "GetAgent", c.agent)
		client.do(label+" without sessions", "GetAgent", obj{"agentId": empty})
		client.do(label, "UpdateAgent", with(c.agent, obj{"definition": plainDefinition}))
	}
	for range 50 {
		c.setUp("CreateSession", c.agent)
	}
	s.record("sessions that GetAgent lists of 51", len(items(c.setUp("GetAgent", c.agent), "sessions")))
}

func signers(s *side) {
	c := s.chat(nil)
	grant := func(device *account, changes obj) []byte {
		return encode(c.sign(with(obj{"type": "Capability", "delegate": device.principal(), "role": "AGENT", "ts": s.now()}, changes)))
	}
	variations := map[string]obj{
		"agent": {}, "writer": {"role": "WRITER"}, "labelled": {"label": "Téléphone"}, "reader": {"role": "READER"},
		"for one path": {"role": "WRITER", "path": "/notes"}, "dated tomorrow": {"ts": s.now() + 86_400_000},
		"of another type": {"type": "Comment"}, "for another key": {"delegate": s.account("other").principal()},
	}
	for _, label := range slices.Sorted(maps.Keys(variations)) {
		device := s.account("device " + label)
		device.do(label, "RegisterSigner", obj{"capability": grant(device, variations[label])})
		device.adding(obj{"account": c.principal()}).do("after "+label, "ListAgents", nil)
	}

	device := s.account("device")
	blob := grant(device, nil)
	forged := bytes.Replace(grant(device, obj{"label": "a"}), []byte("label\x61a"), []byte("label\x61b"), 1)
	device.vary("RegisterSigner", obj{}, map[string]obj{
		"without a capability": {}, "empty": {"capability": []byte{}}, "not CBOR": {"capability": []byte("hello")},
		"as text": {"capability": "bafy"}, "forged": {"capability": forged},
	})
	c.do("for itself", "RegisterSigner", obj{"capability": grant(c.account, nil)})
	device.do("once", "RegisterSigner", obj{"capability": blob})
	device.do("twice", "RegisterSigner", obj{"capability": blob})
	delegate := device.adding(obj{"account": c.principal()})
	delegate.do("as a delegate", "MessageSession", c.message("Hello"))
	delegate.do("as a delegate", "GetSession", c.session)
	delegate.follow("sessions/"+c.sessionID, obj{"afterSeq": 1}).recordFrames("frames for a delegate")
	device.do("as itself", "ListAgents", nil)

	carrier := s.account("carrier")
	blob = grant(carrier, nil)
	carrier.adding(obj{"account": c.principal(), "capability": cidOf(forged), "capabilityBlob": blob}).do("with another blob's id", "ListAgentInvites", nil)
	carrier.adding(obj{"account": c.principal(), "capability": cidOf(blob), "capabilityBlob": blob}).do("with a blob in the envelope", "ListAgentInvites", nil)
}

func cidOf(blob []byte) string {
	id, err := cid.V1Builder{Codec: cid.DagCBOR, MhType: multihash.SHA2_256}.Sum(blob)
	must(err)
	return id.String()
}
