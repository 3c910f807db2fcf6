package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

// answerMention is a model that follows a trigger's instructions: it reads the comment, and
// replies with a mention of its author. The reply says whether the thread had named the tide.
func answerMention(r *fakemodel.Request) fakemodel.Response {
	var told struct {
		Activity struct {
			Comment struct{ ID, Author, TargetAccount, TargetPath string }
		}
	}
	if err := json.Unmarshal([]byte(between(r.LastUserText(), "trigger_context")), &told); err != nil {
		return fakemodel.Text(err.Error())
	}
	comment, results := told.Activity.Comment, r.ToolResults()
	switch len(results) {
	case 0:
		return calling(use("read", object{"address": "hm://" + comment.ID}))
	case 1:
		return calling(use("write", object{
			"address": "hm://" + comment.TargetAccount + comment.TargetPath, "options": object{"action": "comment", "replyTo": comment.ID},
			"content": fmt.Sprintf("Read it: %v <hm://%s>", strings.Contains(results[0].Text, "low tide"), comment.Author),
		}))
	}
	return fakemodel.Text(results[1].Text)
}

// newAnswerer makes an agent with a signing key, and returns that and the trigger that it came with.
func (l *listener) newAnswerer(t *testing.T, name string) (signer *fakesite.Author, mentions *trigger) {
	c, signer := newChat(t, l.server, startModel(t, answerMention)), l.site.Author(name)
	identity := call(c.user, &api.ImportSigningIdentity{Seed: signer.Seed, Label: name}).Identity
	definition := harness.Definition()
	definition.Name, definition.SigningKeys = name, []string{identity.Name}
	c.agentID = call(c.user, &api.CreateAgent{Definition: definition}).AgentID
	listed := call(c.user, &api.ListAgentTriggers{AgentID: c.agentID}).Triggers
	wantSame(t, "the new agent's triggers", len(listed), 1)
	return signer, &trigger{AgentTriggerInfo: listed[0], chat: c}
}

// A mention gets one threaded reply, which does not wake the agent.
func TestTheWholeLoop(t *testing.T) {
	t.Parallel()
	l := startListener(t)
	wantSame(t, "the triggers of an agent without a key", len(call(l.user, &api.ListAgentTriggers{AgentID: l.agentID}).Triggers), 0)
	eve, mentions := l.newAnswerer(t, "Eve")
	wantSame(t, "the default trigger", fmt.Sprint(mentions.Name, mentions.Enabled, jsonOf(t, mentions.Source)), fmt.Sprint("Mentions of Eve", true, jsonOf(t, mentionOf(eve.UID))))
	anyComment := mentions.chat.addTrigger(api.TriggerInput{Name: "Any", Source: commentsOn(l.doc), Prompt: prompted("Look."), Continuation: wakeUp})

	root := l.ada.Comment(l.doc, saying("When is low tide?"))
	asked := l.bo.Reply(root, fakesite.Mention("p", "Ask ", eve.URL))
	wantMention(t, between(mentions.firstMessage(1), "trigger_thread"), "When is low tide?")
	thread := mentions.chat.at(mentions.get().Sessions[0].ID)
	wantSame(t, "the session's status", thread.awaitRest(), api.SessionIdle)

	comments := l.site.Comments(l.doc)
	if len(comments) != 3 {
		t.Fatalf("the document has %d comments after %s", len(comments), jsonOf(t, thread.payloads()))
	}
	reply := comments[2]
	wantSame(t, "the reply", fmt.Sprint(reply.Signer, " ", reply.ReplyParent, " ", reply.ThreadRoot), eve.UID+" "+asked.CID+" "+root.CID)
	wantMention(t, fakesite.Text(reply.Content()), "Read it: true")
	l.wantFired(mentions, keyOf(asked))
	l.wantFired(anyComment, keyOf(root), keyOf(asked))
}

func TestTriggerCase11TwoAgentsDoNotAnswerEachOtherForEver(t *testing.T) {
	t.Parallel()
	l := startListener(t)
	eve, evesMentions := l.newAnswerer(t, "Eve")
	fay, faysMentions := l.newAnswerer(t, "Fay")

	fay.Comment(l.doc, fakesite.Mention("p", "Hello ", eve.URL))
	stopped := faysMentions.await(func(got *api.GetAgentTriggerResponse) bool { return got.Trigger.MissedCount > 0 }).Trigger
	wantSame(t, "the reason", stopped.Missed[0].Reason, api.MissLoop)
	l.catchUp()
	wantSame(t, "the firings", fmt.Sprint(evesMentions.get().Trigger.FiredCount, faysMentions.get().Trigger.FiredCount), "5 4")

	asked := l.bo.Comment(l.doc, fakesite.Mention("p", "A person asks ", fay.URL))
	faysMentions.await(func(got *api.GetAgentTriggerResponse) bool { return got.Firings[0].ActivityKey == keyOf(asked) })
}
