package integration

import (
	"errors"
	"slices"
	"testing"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/client"
)

func TestAccountKeyCarriesHintsAndRuns(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	account := c.follow("account/"+c.id, 0)

	other := c.otherAgent()
	account.wantLines("agent as owner", "agent-created", "session-created")
	call(c.user, &api.WriteAgentMemoryFile{AgentID: other.agentID, Path: "a"})
	call(c.user, &api.DeleteSession{SessionID: other.sessionID})
	call(c.user, &api.DeleteAgent{AgentID: other.agentID})
	account.wantLines("agent-memory-changed", "session-deleted", "agent-deleted")

	c.say("hi")
	// The answer's event falls within the first one's window, and is hinted at its end.
	var last api.Hint
	var lines []string
	account.until(func(frame client.Frame) bool {
		lines = append(lines, frameLine(t, frame))
		hint, _ := frame.Hint()
		if hint.Reason == api.HintSessionEvent {
			last = hint
		}
		return slices.Contains(lines, "run succeeded") && last.Session.Activity.MessageFrom == api.ActorAgent
	})
	runs := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line[:3] != "run" })
	if lines[0] != "session-event" || !slices.Contains(lines, "session-updated") || !slices.Equal(runs, []string{"run queued", "run running", "run succeeded"}) {
		t.Errorf("the frames are %q", lines)
	}
	if a := last.Activity; last.AgentID != c.agentID || a.SessionID != c.sessionID || a.MessageFrom != api.ActorAgent || a.Busy {
		t.Errorf("the last hint is %+v, with activity %+v", last, a)
	}
}

func TestMemberHearsOfAnAgentOnlyWhileAMember(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	guest := newUser(t, c.server)
	account := guest.follow("account/"+guest.id, 0)
	update := &api.UpdateAgent{AgentID: c.agentID, Definition: harness.Definition()}

	c.invite(guest, api.RoleReader)
	account.wantLines("agent-invites-changed")
	call(c.user, update)
	call(guest, &api.AcceptAgentInvite{AgentID: c.agentID})
	account.wantLines("agent-invites-changed", "agent-collaborators-changed")

	fresh := guest.follow("account/"+guest.id, 0)
	call(c.user, update)
	for _, f := range []*feed{account, fresh} {
		f.wantLines("agent as reader")
		if hint := f.until(func(client.Frame) bool { return true })[0]; hint.Key != "account/"+guest.id {
			t.Errorf("the hint came under %s", hint.Key)
		}
	}

	call(c.user, &api.RemoveAgentCollaborator{AgentID: c.agentID, AccountID: guest.id})
	c.say("private again")
	c.invite(guest, api.RoleReader)
	account.wantLines("agent-invites-changed", "agent-invites-changed")
}

func TestLosingAccessEndsSubscriptions(t *testing.T) {
	t.Parallel()
	base := startChat(t, echo)
	join := func(c *chat, guest *user) { c.admit(guest, api.RoleReader) }
	for name, way := range map[string]struct{ gain, lose func(*chat, *user) }{
		"removed": {join, func(c *chat, guest *user) {
			call(c.user, &api.RemoveAgentCollaborator{AgentID: c.agentID, AccountID: guest.id})
			c.say("secret")
		}},
		"no longer public": {
			func(c *chat, _ *user) { call(c.user, &api.SetAgentPublicRead{AgentID: c.agentID, PublicRead: true}) },
			func(c *chat, _ *user) {
				call(c.user, &api.SetAgentPublicRead{AgentID: c.agentID})
				c.say("secret")
			}},
		"deleted": {join, func(c *chat, _ *user) { call(c.user, &api.DeleteAgent{AgentID: c.agentID}) }},
	} {
		t.Run(name, func(t *testing.T) {
			c, guest := newChat(t, base.server, base.model), newUser(t, base.server)
			c.say("open")
			way.gain(c, guest)
			runID := call(c.user, &api.ListRuns{SessionID: c.sessionID}).Runs[0].ID
			feeds := []*feed{guest.follow("agents/"+c.agentID, 0), guest.follow("sessions/"+c.sessionID, 2), guest.follow("runs/"+runID, 0)}
			way.lose(c, guest)

			for _, f := range feeds {
				frame, err := f.Next(patient(t))
				for ; err == nil; frame, err = f.Next(patient(t)) {
					if got := frameLine(t, frame); !slices.Contains([]string{"session idle", "run succeeded", "agent-deleted"}, got) {
						t.Errorf("after the loss came %q", got)
					}
				}
				if _, ended := errors.AsType[*api.Error](err); !ended {
					t.Errorf("the subscription ended with %v", err)
				}
			}
		})
	}
}
