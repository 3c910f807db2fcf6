package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
)

func init() {
	sequences["providers"] = providers
	sequences["models"] = models
	sequences["agents"] = agents
	sequences["definitions"] = definitions
	sequences["sharing"] = sharing
}

// worldly has accents both composed and not, other scripts, and characters outside the BMP.
const worldly = "Crème e\u0301 日本語 עברית 👩‍👩‍👧"

func paragraph(id, text string) obj {
	return obj{"block": obj{"id": ownBlockPrefix + id, "type": "Paragraph", "text": text, "attributes": obj{}, "annotations": list{}}, "children": list{}}
}

// badNames are the ways to get a required name or id wrong.
func badNames(field string) map[string]obj {
	return map[string]obj{
		"without " + field: {field: absent{}}, "null " + field: {field: nil}, "blank " + field: {field: " \n"},
		"numeric " + field: {field: 7}, "long " + field: {field: strings.Repeat("é", 129)},
	}
}

func providers(s *side) {
	a := s.account("owner")
	a.do("none", "ListModelProviders", nil)
	secret := obj{"name": "key", "value": []byte("sk-1")}
	s.name("secret", a.do("new", "SetSecret", with(secret, obj{"metadata": obj{"kind": "api", "n": 1.5}})), "secret.id")
	a.vary("SetSecret", secret, badNames("name"))
	a.vary("SetSecret", secret, map[string]obj{
		"again": {}, "padded name": {"name": " key "}, "as text": {"value": "sk"}, "empty": {"value": []byte{}}, "without a value": {"value": absent{}},
		"64 KiB": {"value": make([]byte, 64<<10)}, "over 64 KiB": {"value": make([]byte, 64<<10+1)},
		"metadata as a list": {"metadata": list{}}, "null metadata": {"metadata": nil}, "large metadata": {"metadata": obj{"a": strings.Repeat("x", 17<<10)}},
	})
	config := obj{"type": "custom", "baseUrl": "http://127.0.0.1:1/v1"}
	provider := obj{"name": "first", "provider": config}
	s.name("provider", a.do("new", "SetModelProvider", provider), "provider.id")
	a.vary("SetModelProvider", provider, badNames("name"))
	variations := map[string]obj{"without settings": {"provider": absent{}}, "settings as text": {"provider": "openai"}}
	for label, changes := range map[string]obj{
		"with a key": {"secretRefs": obj{"apiKey": "key"}}, "with a missing key": {"secretRefs": obj{"apiKey": "none"}}, "with no references": {"secretRefs": obj{}},
		"with another reference": {"secretRefs": obj{"organization": "key"}}, "with a numeric reference": {"secretRefs": obj{"apiKey": 1}},
		"of an unknown type": {"type": "abacus"}, "without a type": {"type": absent{}}, "without a URL": {"baseUrl": absent{}},
		"with an empty URL": {"baseUrl": ""}, "with a broken URL": {"baseUrl": "not a URL"}, "with defaults": {"modelDefaults": obj{"temperature": 0.5}},
		"with an unknown mode": {"authMode": "magic"}, "by key": {"authMode": "api-key"}, "by subscription, not OpenAI": {"authMode": "subscription"},
		"by subscription": {"type": "openai", "authMode": "subscription", "secretRefs": obj{"oauth": "none"}},
	} {
		variations[label] = obj{"provider": with(config, changes)}
	}
	a.vary("SetModelProvider", provider, variations)
	a.setUp("SetModelProvider", provider)
	a.do("second", "SetModelProvider", obj{"name": worldly, "provider": config})
	a.do("two", "ListModelProviders", nil)
	a.do("of an unknown agent", "ListModelProviders", obj{"agentId": unknownID})
	a.vary("DeleteModelProvider", obj{}, badNames("name"))
	a.do("first", "DeleteModelProvider", obj{"name": "first"})
	a.do("again", "DeleteModelProvider", obj{"name": "first"})
	a.do("one", "ListModelProviders", nil)
}

func models(s *side) {
	a := s.account("owner")
	model := fakemodel.Start(fakemodel.Sequence(fakemodel.Text("Hi.")), fakemodel.WithAPIKey("sk-1"), fakemodel.WithModels("zeta", "alpha", worldly))
	defer model.Close()
	a.setUp("SetSecret", obj{"name": "key", "value": []byte("sk-1")})
	keyed := obj{"type": "custom", "baseUrl": model.URL, "secretRefs": obj{"apiKey": "key"}}
	configs := map[string]obj{
		"fake": keyed, "without a key": with(keyed, obj{"secretRefs": absent{}}), "with a missing key": with(keyed, obj{"secretRefs": obj{"apiKey": "none"}}),
		"of an unknown type": with(keyed, obj{"type": "abacus"}), "unreachable": with(keyed, obj{"baseUrl": "http://127.0.0.1:1/v1"}),
	}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		a.setUp("SetModelProvider", obj{"name": name, "provider": configs[name]})
		a.do(name, "ListProviderModels", obj{"provider": name})
	}
	a.do("unknown", "ListProviderModels", obj{"provider": "none"})
	s.account("stranger").do("of another's agent", "ListProviderModels", obj{"provider": "fake", "agentId": a.newAgent("agent")})

	// Only refusals, because a sign-in that went on would reach OpenAI.
	a.do("switched off", "StartProviderOAuth", obj{"providerType": "openai"})
	for _, action := range []string{"SubmitProviderOAuthCode", "GetProviderOAuthStatus", "CancelProviderOAuth"} {
		a.do("unknown", action, obj{"loginId": unknownID, "code": "x"})
	}
}

func agents(s *side) {
	s.account("newcomer").do("none", "ListAgents", nil)
	c := s.chat(nil)
	create := obj{"definition": plainDefinition, "clientRequestId": "r1"}
	second := obj{"agentId": s.name("second", c.do("with an id", "CreateAgent", create), "agentId")}
	c.do("repeated", "CreateAgent", create)
	c.vary("CreateAgent", create, map[string]obj{
		"same id, other content": {"definition": with(plainDefinition, obj{"name": "Other"})},
		"blank id":               {"clientRequestId": " "}, "null id": {"clientRequestId": nil},
		"without a definition": {"clientRequestId": "r2", "definition": absent{}},
	})
	c.do("two", "ListAgents", nil)
	c.do("renamed", "UpdateAgent", with(c.agent, obj{"definition": with(plainDefinition, obj{"name": "Renamed"})}))
	c.do("latest first", "ListAgents", nil)
	c.do("padded id", "GetAgent", obj{"agentId": " " + c.agentID + " "})
	for _, action := range []string{"GetAgent", "UpdateAgent", "DeleteAgent"} {
		c.do("unknown", action, obj{"agentId": unknownID, "definition": plainDefinition})
		c.vary(action, obj{"definition": plainDefinition}, badNames("agentId"))
	}
	c.setUp("MessageSession", c.message("Hello"))
	run := at(c.setUp("ListRuns", c.session), "runs.0.id")
	c.do("with a session", "DeleteAgent", c.agent)
	c.do("again", "DeleteAgent", c.agent)
	c.do("of a deleted agent", "GetSession", c.session)
	c.do("of a deleted agent", "GetRun", obj{"runId": run})
	c.setUp("DeleteModelProvider", obj{"name": "fake"})
	c.do("without its provider", "GetAgent", second)
}

func definitions(s *side) {
	c := s.chat(nil)
	variations := map[string]obj{
		"worldly": {"name": " " + worldly + " ", "systemPrompt": worldly}, "with a byte-order mark": {"name": "\ufeffHelper"},
		"unknown provider": {"modelProvider": "none"}, "unknown key": {"colour": "red"},
		"metadata": {"metadata": obj{"a": list{1, 2.5, nil, true, []byte{1}}}}, "empty metadata": {"metadata": obj{}}, "metadata as text": {"metadata": "x"},
		"no tools": {"tools": list{}}, "tools": {"tools": list{"search", " execute_code ", "later", "search"}}, "blank tool": {"tools": list{""}},
		"null tools": {"tools": nil}, "33 tools": {"tools": slices.Repeat(list{"a"}, 33)},
		"unknown level": {"reasoningLevel": "huge"}, "level that the model lacks": {"reasoningLevel": "high"}, "empty level": {"reasoningLevel": ""},
		"enabled models": {"enabledModels": list{obj{"provider": "fake", "model": "b"}, obj{"provider": "fake", "model": "b"}}}, "no enabled models": {"enabledModels": list{}},
		"enabled model of an unknown provider": {"enabledModels": list{obj{"provider": "none", "model": "b"}}},
		"unknown signing key":                  {"signingKey": "none"}, "unknown signing keys": {"signingKeys": list{"none"}}, "no signing keys": {"signingKeys": list{}},
		"thoroughness": {"thoroughness": "deep"},
		"no prompt":    {"systemPrompt": absent{}}, "blank prompt": {"systemPrompt": " \n"}, "prompt of no blocks": {"systemPrompt": list{}},
		"prompt of a blank block": {"systemPrompt": list{paragraph("1", "")}}, "prompt of texts": {"systemPrompt": list{"Hi"}},
		"prompt over 64 KiB": {"systemPrompt": strings.Repeat("x", 64<<10+1)}, "prompt with CRLF": {"systemPrompt": "One\r\ntwo\r\n\r\nThree\r\n"},
		"prompt of blocks":          {"systemPrompt": list{with(paragraph("1", "One"), obj{"children": list{paragraph("2", "Two")}})}},
		"prompt with a repeated id": {"systemPrompt": "One <!-- id:" + ownBlockPrefix + "11111 -->\n\nTwo <!-- id:" + ownBlockPrefix + "11111 -->"},
		"prompt in Markdown":        {"systemPrompt": "# Rules\n\nBe **brief** and [kind](hm://x).\n\n- one\n- two\n\n```go\nx := 1\n```"},
	}
	for _, field := range []string{"name", "model", "modelProvider"} {
		maps.Copy(variations, badNames(field))
	}
	for _, label := range slices.Sorted(maps.Keys(variations)) {
		created := c.do(label, "CreateAgent", obj{"definition": with(plainDefinition, variations[label])})
		var stored any
		if id := at(created, "agentId"); id != nil {
			stored = at(c.setUp("GetAgent", obj{"agentId": id}), "agent.definition")
		}
		s.record("stored "+label, obj{"definition": stored})
	}
}

func sharing(s *side) {
	c := s.chat(nil)
	writer, reader, invitee, stranger := s.account("writer"), s.account("reader"), s.account("invitee"), s.account("stranger")
	invite := func(a *account, role string) obj { return with(c.agent, obj{"accountId": a.id, "role": role}) }
	c.do("alone", "ListAgentCollaborators", c.agent)
	c.vary("InviteAgentCollaborator", invite(writer, "writer"), map[string]obj{
		"a writer": {}, "a reader": invite(reader, "reader"), "an invitee": invite(invitee, "writer"), "the owner": {"accountId": c.id},
		"as owner": {"role": "owner"}, "without a role": {"role": absent{}}, "a broken id": {"accountId": "z6Mk"}, "an hm URL": {"accountId": "hm://" + invitee.id},
	})
	writer.do("pending", "ListAgentInvites", nil)
	writer.do("writer", "AcceptAgentInvite", c.agent)
	writer.do("again", "AcceptAgentInvite", c.agent)
	writer.do("after accepting", "DeclineAgentInvite", c.agent)
	reader.do("reader", "AcceptAgentInvite", c.agent)
	stranger.do("uninvited", "AcceptAgentInvite", c.agent)
	writer.do("accepted", "ListAgentInvites", nil)
	c.do("as owner", "ListAgentCollaborators", c.agent)
	c.setUp("MessageSession", c.message("Hello"))
	run := obj{"runId": at(c.setUp("ListRuns", c.session), "runs.0.id")}

	tryAll := func(who string, a *account) {
		label, note := "as "+who, with(c.agent, obj{"path": "a.md", "content": "a"})
		c.setUp("WriteAgentMemoryFile", note)
		for _, action := range []string{"GetAgent", "ListAgentCollaborators", "ListModelProviders", "ListAgentMemory", "ListSessions"} {
			a.do(label, action, c.agent)
		}
		a.do(label, "ListAgents", nil)
		a.do(label+", of all agents", "ListSessions", obj{"limit": 1})
		a.do(label, "GetSession", c.session)
		a.do(label, "GetRun", run)
		a.do(label, "ListRuns", c.session)
		for _, action := range []string{"ReadAgentMemoryFile", "WriteAgentMemoryFile", "DeleteAgentMemoryFile"} {
			a.do(label, action, note)
		}
		a.do(label, "UpdateAgent", with(c.agent, obj{"definition": plainDefinition}))
		if created := at(a.do(label, "CreateSession", c.agent), "sessionId"); created != nil {
			c.setUp("DeleteSession", obj{"sessionId": created})
		}
		spare := c.newSession("spare")
		a.do(label, "MessageSession", spare.message("Hi"))
		a.do(label, "UploadSessionAttachment", with(spare.session, obj{"name": "a", "content": []byte("a")}))
		a.do(label, "UpdateSession", with(spare.session, obj{"title": "Mine"}))
		for _, action := range []string{"StopSession", "RetrySession", "DeleteSession"} {
			a.do(label, action, spare.session)
		}
		c.do("", "DeleteSession", spare.session)
		a.do(label, "InviteAgentCollaborator", invite(stranger, "reader"))
		a.do(label, "RemoveAgentCollaborator", invite(reader, ""))
		a.do(label, "SetAgentPublicRead", with(c.agent, obj{"publicRead": true}))
		a.do(label, "DeleteAgent", c.agent)
	}
	tryAll("writer", writer)
	tryAll("reader", reader)
	tryAll("invitee", invitee)
	tryAll("stranger", stranger)
	c.do("while private", "SetAgentPublicChat", with(c.agent, obj{"publicChat": true}))
	c.vary("SetAgentPublicRead", c.agent, map[string]obj{"as text": {"publicRead": "true"}, "on": {"publicRead": true}, "without a value": {}})
	tryAll("the public", stranger)
	c.do("on", "SetAgentPublicChat", with(c.agent, obj{"publicChat": true}))
	c.do("off", "SetAgentPublicRead", with(c.agent, obj{"publicRead": false}))

	c.do("a member with a new role", "InviteAgentCollaborator", invite(reader, "writer"))
	invitee.do("pending", "DeclineAgentInvite", c.agent)
	invitee.do("again", "DeclineAgentInvite", c.agent)
	c.vary("RemoveAgentCollaborator", c.agent, map[string]obj{
		"a member": {"accountId": writer.id}, "a member again": {"accountId": writer.id}, "the owner": {"accountId": c.id}, "a broken id": {"accountId": "x"},
	})
	writer.do("once removed", "GetAgent", c.agent)
	c.do("at the end", "ListAgentCollaborators", c.agent)
}
