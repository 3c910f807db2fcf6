package integration

import (
	"bytes"
	"sync"
	"testing"

	"github.com/seed-agents/seed-agents/integration/fakes3"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/api"
	"github.com/seed-agents/seed-agents/wire/envelope"
	"github.com/seed-agents/seed-agents/wire/principal"
)

func wantSessionCount(c *chat, want int) {
	c.t.Helper()
	if got := call(c.user, &api.GetAgent{AgentID: c.agentID}).SessionCount; got != want {
		c.t.Fatalf("there are %d sessions, want %d", got, want)
	}
}

func TestReplayedWritesKeepTheirFirstOutcome(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	hold := func(request any) heldEnvelope { return holdEnvelope(c.user, c.server, request) }

	create, twins := hold(&api.CreateSession{AgentID: c.agentID}), make([]heldAnswer, 12)
	var sending sync.WaitGroup
	for i := range twins {
		sending.Go(func() { twins[i] = create.send() })
	}
	sending.Wait()
	for _, twin := range twins {
		if twin.status != 200 || !bytes.Equal(twin.body, twins[0].body) {
			t.Fatalf("twins got %q and %d %q", twins[0].body, twin.status, twin.body)
		}
	}
	message := hold(c.message("once"))
	answer := message.want(200)

	// Each of these would take effect if it were run now.
	tooEarly, set := hold(&api.DeleteSecret{Name: "late"}), hold(&api.SetSecret{Name: "gone", Value: []byte("x")})
	tooEarly.want(404)
	call(c.user, &api.SetSecret{Name: "late", Value: []byte("x")})
	set.want(200)
	call(c.user, &api.DeleteSecret{Name: "gone"})
	guest := newUser(t, c.server)
	uninvited := holdEnvelope(guest, c.server, &api.DeleteSession{SessionID: c.sessionID})
	uninvited.want(404)
	call(c.user, &api.InviteAgentCollaborator{AgentID: c.agentID, AccountID: guest.id, Role: api.RoleWriter})
	call(guest, &api.AcceptAgentInvite{AgentID: c.agentID})

	c.server.Kill()
	check(t, c.server.Start())

	if !bytes.Equal(create.want(200).body, twins[0].body) || !bytes.Equal(message.want(200).body, answer.body) {
		t.Error("a replay got another result than the first")
	}
	if got := tooEarly.want(404).message(); got != "Secret not found" {
		t.Errorf("the refusal became %q", got)
	}
	set.want(200)
	uninvited.want(404)
	if left := call(c.user, &api.ListSecrets{}).Secrets; len(left) != 1 || left[0].Name != "late" {
		t.Errorf("the secrets are %+v", left)
	}
	wantSessionCount(c, 2)
	c.wantLog("user: once", "assistant: echo: once")
}

func TestReplayedRetryIsNotANewWrite(t *testing.T) {
	t.Parallel()
	bucket := fakes3.Start(t)
	server := newServer(t, "--replica-url", bucket.URL("replays"), "--replica-wait-secs", "1", "--lease-ttl-secs", "600")
	server.Env = append(bucket.Env(), "SEED_AGENTS_MASTER_KEY="+secrets.GenerateKey())
	check(t, server.Start())
	owner := newUser(t, server)
	// A busy machine may need more than the one second.
	untilReplicated := func(request any) {
		for ctx := patient(t); holdEnvelope(owner, server, request).send().status != 200; {
			check(t, ctx.Err())
		}
	}
	untilReplicated(&api.SetModelProvider{Name: harness.ProviderName, Provider: api.ModelProviderConfig{Type: "custom"}})

	create := &api.CreateAgent{Definition: harness.Definition()}
	first, retry := holdEnvelope(owner, server, create), holdEnvelope(owner, server, create)
	bucket.SetDown(true)
	first.want(503)
	retry.want(503)
	bucket.SetDown(false)
	untilReplicated(create)

	first.send()
	retry.send()
	if agents := call(owner, &api.ListAgents{}).Agents; len(agents) != 1 {
		t.Fatalf("one request and its retries made %d agents", len(agents))
	}
	untilReplicated(create)
	if agents := call(owner, &api.ListAgents{}).Agents; len(agents) != 2 {
		t.Fatalf("a second request left %d agents", len(agents))
	}
}

func TestRepeatsLeaveTheDatabaseUnwritten(t *testing.T) {
	t.Parallel()
	c := startChat(t, echo)
	key := principal.GenerateKey()
	device := deviceOf(c.user, c.server, key, grantTo(c.user, key, envelope.Grant{}))
	call(device, &api.ListAgents{})
	read := holdEnvelope(device, c.server, &api.GetSession{SessionID: c.sessionID})
	write, refused := holdEnvelope(device, c.server, &api.SetSecret{Name: "a", Value: []byte("x")}), holdEnvelope(device, c.server, &api.DeleteSecret{Name: "b"})
	write.want(200)
	refused.want(404)

	// The job queue commits by itself now and then, so one quiet round is the proof.
	commits := commitWatcher(t, c.server)
	for round := 0; ; round++ {
		before := commits()
		call(device, &api.ListAgents{})
		read.want(200)
		write.want(200)
		refused.want(404)
		device.follow("sessions/"+c.sessionID, 0).close()
		if commits() == before {
			break
		} else if round == 50 {
			t.Fatal("every round of repeats wrote to the database")
		}
	}
	before := commits()
	if call(device, &api.DeleteSecret{Name: "a"}); commits() == before {
		t.Error("the watcher missed a write")
	}
}
