package crash

import (
	"net/http"
	"slices"
	"time"

	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/wire/api"
)

func init() {
	workloads["agents"] = workload{
		actors:   1,
		begin:    func(a *actor) routine { return &agents{actor: a} },
		required: []string{"agents audited"},
	}
}

// agents creates agents and a session on each, with and without request ids, and
// deletes most of them again.
type agents struct {
	*actor
	made []*madeAgent
}

// madeAgent is found by its name, which is also its session's title.
type madeAgent struct {
	name, id                  string
	hasID, mayBeGone          bool
	created, session, deleted ack
}

func (a *agents) step() {
	defer a.think(150 * time.Millisecond)
	made := &madeAgent{name: a.nextID(), hasID: a.oneIn(2)}
	remove := !a.oneIn(4)
	a.made = append(a.made, made)
	definition, requestID := harness.Definition(), ""
	if definition.Name = made.name; made.hasID {
		requestID = made.name
	}
	created, word, err := send(a.actor, &api.CreateAgent{Definition: definition, ClientRequestID: requestID}, made.hasID)
	if made.created = word; err != nil {
		return
	}
	made.id = created.AgentID
	_, made.session, _ = send(a.actor, &api.CreateSession{AgentID: made.id, Title: made.name, ClientRequestID: requestID}, made.hasID, http.StatusNotFound)
	if made.mayBeGone = remove; remove {
		_, made.deleted, _ = send(a.actor, &api.DeleteAgent{AgentID: made.id}, true, http.StatusNotFound)
	}
}

func (a *agents) audit() {
	listing := read(a.actor, &api.ListAgents{})
	if listing == nil {
		return
	}
	byName := map[string][]string{}
	for _, agent := range listing.Agents {
		byName[agent.Definition.Name] = append(byName[agent.Definition.Name], agent.ID)
	}
	for _, made := range a.made {
		a.count("agents audited", 1)
		a.repeated(len(byName[made.name]), made.hasID, made.created, "the agent "+made.name)
		if slices.Contains(byName[made.name], made.id) {
			a.missing(made.deleted, "the deletion of agent %s", made.name)
			a.auditSession(made)
		} else if !made.mayBeGone {
			a.missing(made.created, "the agent %s", made.name)
		}
	}
}

func (a *agents) auditSession(made *madeAgent) {
	listing := read(a.actor, &api.ListSessions{AgentID: made.id})
	if listing == nil || len(listing.Sessions) == 0 {
		a.missing(made.session, "the session of agent %s", made.name)
		return
	}
	a.repeated(len(listing.Sessions), made.hasID, made.session, "the session of agent "+made.name)
}
