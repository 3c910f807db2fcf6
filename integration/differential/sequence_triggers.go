package main

import (
	"maps"
	"slices"
)

func init() {
	sequences["triggers"] = triggerRules
	sequences["firings"] = firings
}

func onSchedule(schedule obj) obj { return obj{"type": "schedule", "schedule": schedule} }

// triggerRules leaves its triggers disabled, so that no server polls or fires.
func triggerRules(s *side) {
	c := s.chat(nil)
	doc, weekly := "hm://"+c.id+"/notes", obj{"kind": "weekly", "daysOfWeek": list{5, 1, 1}, "timeOfDay": "09:30", "timezone": "Europe/Berlin"}
	plain := obj{"name": "Rule", "enabled": false, "prompt": "Look *around*.", "source": onSchedule(obj{"kind": "interval", "every": 2, "unit": "hours"})}
	c.do("empty", "ListAgentTriggers", c.agent)
	rules := map[string]obj{
		"weekly":            {"source": onSchedule(weekly)},
		"once":              {"source": onSchedule(obj{"kind": "once", "runAt": 4102444800000, "timezone": "UTC"})},
		"comments":          {"source": obj{"type": "document-comment", "resource": doc, "author": c.id}},
		"mentions":          {"source": obj{"type": "user-mention", "mentionedAccounts": list{c.id, c.id}, "resourcePrefix": doc}},
		"one mention":       {"source": obj{"type": "user-mention", "mentionedAccount": c.id}},
		"updates":           {"source": obj{"type": "site-update", "resourcePrefix": doc, "eventTypes": list{"comment", "ref"}}},
		"runs":              {"source": obj{"type": "run-completed", "agentId": c.agentID, "status": "failed", "titleMatch": "Build"}},
		"waking":            {"continuation": obj{"kind": "wake", "signal": "go", "payload": obj{"a": 1}}},
		"a plain thread":    {"continuation": obj{"kind": "newThread"}},
		"without a prompt":  {"prompt": absent{}},
		"with a blank name": {"name": " "},
		"an unknown source": {"source": obj{"type": "email"}},
		"an unknown zone":   {"source": onSchedule(with(weekly, obj{"timezone": "Mars/Olympus"}))},
		"no days":           {"source": onSchedule(with(weekly, obj{"daysOfWeek": list{}}))},
		"a short time":      {"source": onSchedule(with(weekly, obj{"timeOfDay": "9:30"}))},
		"nobody":            {"source": obj{"type": "user-mention", "mentionedAccounts": list{}}},
		"half an account":   {"source": obj{"type": "document-comment", "resource": "hm://z6Mk"}},
		"no signal":         {"continuation": obj{"kind": "wake"}},
	}
	for _, label := range slices.Sorted(maps.Keys(rules)) {
		if id := at(c.do(label, "CreateAgentTrigger", with(c.agent, obj{"trigger": with(plain, rules[label])})), "trigger.id"); id != nil {
			c.setUp("DeleteAgentTrigger", obj{"triggerId": id})
		}
	}

	create := with(c.agent, obj{"trigger": plain, "clientRequestId": "a"})
	trigger := obj{"triggerId": c.name("trigger", c.do("with an id", "CreateAgentTrigger", create), "trigger.id")}
	c.vary("CreateAgentTrigger", create, map[string]obj{"again": {}, "another under its id": {"trigger": with(plain, obj{"name": "Other"})}})
	c.vary("UpdateAgentTrigger", trigger, map[string]obj{
		"nothing": {"patch": obj{}}, "its name": {"patch": obj{"name": " New "}}, "its rule": {"patch": obj{"source": onSchedule(weekly), "prompt": "Other."}},
		"an unknown one": {"triggerId": unknownID, "patch": obj{"name": "x"}},
	})
	c.do("of one", "ListAgentTriggers", c.agent)
	s.account("stranger").do("as a stranger", "GetAgentTrigger", trigger)
	for _, label := range []string{"once", "twice"} {
		c.do(label, "GetAgentTrigger", trigger)
		c.do(label, "DeleteAgentTrigger", trigger)
	}
}

func firings(s *side) {
	c := s.chat(nil)
	created := c.setUp("CreateAgentTrigger", with(c.agent, obj{"trigger": obj{
		"name": "Due", "prompt": "Look.", "source": onSchedule(obj{"kind": "once", "runAt": 1700000000000}),
	}}))
	trigger := obj{"triggerId": c.name("trigger", created, "trigger.id")}
	for len(items(c.setUp("GetAgentTrigger", trigger), "sessions")) == 0 {
		c.pause()
	}
	c.session = obj{"sessionId": c.name("thread", c.setUp("GetAgentTrigger", trigger), "sessions.0.id")}
	for len(items(c.setUp("ListRuns", c.session), "runs")) == 0 {
		c.pause()
	}
	c.look("of a firing")
	c.do("after its one time", "GetAgentTrigger", trigger)
}
