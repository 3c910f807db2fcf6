package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/seed-agents/seed-agents/integration/fakes3"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
	"github.com/seed-agents/seed-agents/wire/client"
	"github.com/seed-agents/seed-agents/wire/principal"
)

// rig is the server under measurement, and what it stands on.
type rig struct {
	options
	out    io.Writer
	root   string
	server *harness.Server
	store  *fakes3.Server
}

// open leaves whatever it has started in r, for close to end.
func (r *rig) open() (err error) {
	if r.root, err = os.MkdirTemp(r.dir, "seed-agents-bench-"); err != nil {
		return err
	}
	if r.root, err = filepath.Abs(r.root); err != nil {
		return err
	}
	if r.binary == "" {
		if r.binary, err = harness.Build(r.root); err != nil {
			return err
		}
	}
	r.server = harness.NewServer(r.binary, filepath.Join(r.root, "data"), "--session-title-generation=false")
	r.server.Env = []string{"SEED_AGENTS_MASTER_KEY=" + secrets.GenerateKey()}
	if err := r.addReplica(); err != nil {
		return err
	}
	r.server.Args = append(r.server.Args, r.serverArgs...)
	return r.server.Start()
}

func (r *rig) addReplica() (err error) {
	switch r.replica {
	case "none":
	case "file":
		r.server.Args = append(r.server.Args, "--replica-url=file://"+filepath.Join(r.root, "replica"))
	case "s3":
		if r.store, err = fakes3.New(); err != nil {
			return err
		}
		r.server.Args = append(r.server.Args, "--replica-url="+r.store.URL("bench"))
		r.server.Env = append(r.server.Env, r.store.Env()...)
	default:
		return fmt.Errorf("-replica must be none, file or s3, not %q", r.replica)
	}
	return nil
}

func (r *rig) close() error {
	if r.server != nil {
		r.server.KillAll()
	}
	if r.store != nil {
		r.store.Close()
	}
	return os.RemoveAll(r.root)
}

func (r *rig) report(subject, format string, args ...any) {
	_, _ = fmt.Fprintf(r.out, "%-12s%s\n", subject, fmt.Sprintf(format, args...))
}

// owner is an account with an agent.
type owner struct {
	client  *client.Client
	agentID string
}

func (r *rig) newOwner(ctx context.Context, modelURL string) (o owner, err error) {
	if o.client, err = r.server.Client(principal.GenerateKey()); err == nil {
		o.agentID, err = harness.CreateAgent(ctx, o.client, modelURL)
	}
	return o, err
}

// newTalkers spreads the sessions evenly over the accounts.
func (r *rig) newTalkers(ctx context.Context, modelURL string) ([]*talker, error) {
	talkers := make([]*talker, r.sessions)
	for i := range talkers {
		talkers[i] = &talker{name: fmt.Sprintf("talker%d", i), history: r.history}
		if i >= r.accounts {
			talkers[i].owner = talkers[i-r.accounts].owner
			continue
		}
		var err error
		if talkers[i].owner, err = r.newOwner(ctx, modelURL); err != nil {
			return nil, err
		}
	}
	return talkers, nil
}
