package crash

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seed-agents/seed-agents/integration/fakemodel"
	"github.com/seed-agents/seed-agents/integration/fakesite"
	"github.com/seed-agents/seed-agents/integration/harness"
	"github.com/seed-agents/seed-agents/schema/secrets"
)

// replication shortens every interval, so that faults also hit merges, snapshots
// and the expiry of old files.
const replication = `
dbs: [{replica: {}}]
snapshot: {interval: 20s, retention: 20s}
levels: [{interval: 1s}, {interval: 5s}]
l0-retention: 2s
`

// world is the server under test and everything around it.
type world struct {
	Config
	*Report
	// ctx ends when the run cannot go on.
	ctx   context.Context
	abort context.CancelCauseFunc
	rng   *random.Rand // for faults only

	model     *fakemodel.Server
	player    *player
	receiver  *receiver
	site      *fakesite.Site
	masterKey string
	prefix    string
	// witness writes the probe that a wipe in an outage waits for.
	witness *probes
	// progress is offered a value for each acknowledged write.
	progress chan struct{}

	// Only the goroutine that inflicts faults writes these. The last machine is in use.
	machines  []*machine
	processes []*harness.Process
	deaths    []time.Time
	startTook time.Duration

	// hushed keeps the actors without scripts from beginning another step.
	hushed atomic.Bool

	gate    sync.Mutex
	serving *machine      // nil while no server is ready
	opened  chan struct{} // closed when serving is set
}

// machine is one disk, and the processes that ran on it.
type machine struct {
	*harness.Server
	wipedAt time.Time
	// measured marks a wipe at a random time, which shows the loss window fairly.
	measured bool
	// keptUntil is when the last write that is known to have survived was sent.
	keptUntil time.Time
}

func newWorld(ctx context.Context, config Config) (*world, error) {
	if err := os.WriteFile(filepath.Join(config.Dir, "litestream.yml"), []byte(replication), 0o600); err != nil {
		return nil, err
	}
	w := &world{
		Config: config, Report: &Report{counts: map[string]int{}}, rng: random.New(random.NewPCG(config.Seed, 0)),
		masterKey: secrets.GenerateKey(), prefix: rand.Text(), progress: make(chan struct{}), opened: make(chan struct{}),
	}
	w.ctx, w.abort = context.WithCancelCause(ctx)
	w.receiver = startReceiver()
	w.site = fakesite.New()
	w.player = &player{Report: w.Report}
	w.model = fakemodel.Start(w.player.answer, fakemodel.WithoutRecording())
	w.addMachine()
	return w, nil
}

func (w *world) close() {
	w.abort(nil)
	for _, m := range w.machines {
		m.KillAll()
	}
	w.model.Close()
	w.receiver.close()
	w.site.Close()
	var log strings.Builder
	for _, process := range w.processes {
		fmt.Fprintf(&log, "--- process %d\n%s", process.PID(), process.Log())
	}
	if err := os.WriteFile(filepath.Join(w.Dir, "server.log"), []byte(log.String()), 0o600); err != nil {
		w.violate(ruleServer, "its log cannot be saved: %v", err)
	}
}

// addMachine uses a new path. At the old one, the server could tell that the
// lease's holder is dead, and would not wait as a new machine must.
func (w *world) addMachine() *machine {
	m := &machine{Server: harness.NewServer(w.Binary, filepath.Join(w.Dir, fmt.Sprint("machine-", len(w.machines))),
		"--litestream-config", filepath.Join(w.Dir, "litestream.yml"), "--durability", w.Durability,
		"--lease-ttl-secs=1", "--replica-wait-secs=1",
		"--allow-private-network")} // for code to reach the receiver
	m.Env = []string{"SEED_AGENTS_MASTER_KEY=" + w.masterKey, "TEST_EFFECT_PORT=" + w.receiver.port()}
	replicaURL := "file://" + filepath.Join(w.Dir, "replica")
	if w.Store != nil {
		replicaURL, m.Env = w.Store.URL(w.prefix), append(m.Env, w.Store.Env()...)
	}
	m.Args = append(m.Args, "--replica-url", replicaURL, w.site.Flag())
	m.Args = append(m.Args, feedFlags...)
	w.machines = append(w.machines, m)
	return m
}

func (w *world) machine() *machine { return w.machines[len(w.machines)-1] }

// shareCache gives a new machine the script engine that the first one compiled.
// Compiling it takes longer than most servers live here.
func (w *world) shareCache(m *machine) error {
	shared := filepath.Join(w.Dir, "cache")
	return errors.Join(os.MkdirAll(shared, 0o700), os.MkdirAll(m.DataDir, 0o700), os.Symlink(shared, filepath.Join(m.DataDir, "cache")))
}

func (w *world) launch() (*harness.Process, error) {
	if m := w.machine(); m.Process() == nil {
		if err := w.shareCache(m); err != nil {
			return nil, err
		}
	}
	process, err := w.machine().Launch()
	if err == nil {
		w.processes = append(w.processes, process)
	}
	return process, err
}

// start starts a server, unless one is ready, and lets the actors at it.
func (w *world) start() error {
	if w.ready() != nil {
		return nil
	}
	began := time.Now()
	process, err := w.launch()
	if err != nil {
		return err
	}
	if err := process.AwaitLog(`"msg":"ready"`); err != nil {
		return err
	}
	w.startTook = time.Since(began)
	w.setServing(w.machine())
	return nil
}

func (w *world) setServing(m *machine) {
	w.gate.Lock()
	defer w.gate.Unlock()
	if m != nil {
		close(w.opened)
	} else if w.serving != nil {
		w.opened = make(chan struct{})
	}
	w.serving = m
}

func (w *world) ready() *machine {
	w.gate.Lock()
	defer w.gate.Unlock()
	return w.serving
}

// awaitServer keeps actors off the port of a dead server, which another program may take.
func (w *world) awaitServer() (*machine, error) {
	for w.ctx.Err() == nil {
		w.gate.Lock()
		m, opened := w.serving, w.opened
		w.gate.Unlock()
		if m != nil {
			return m, nil
		}
		select {
		case <-opened:
		case <-w.ctx.Done():
		}
	}
	return nil, w.ctx.Err()
}

// await waits for something that the running server should bring about.
func (w *world) await(what string, event <-chan struct{}) error {
	process := w.machine().Process()
	select {
	case <-event:
		return nil
	case <-process.Exited():
		return fmt.Errorf("the server exited by itself before %s:\n%s", what, process.Log())
	case <-time.After(harness.Patience):
		return fmt.Errorf("stuck waiting for %s:\n%s", what, process.Log())
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}

// forScripts waits for something that scripts bring about. Their processes have a
// low priority, and would get little time while the other actors keep the server busy.
func (w *world) forScripts(wait func() error) error {
	w.hushed.Store(true)
	defer w.hushed.Store(false)
	return wait()
}

func (w *world) awaitTurn() {
	for w.hushed.Load() && w.ctx.Err() == nil {
		pause(w.ctx, 5*time.Millisecond)
	}
}

var errNever = errors.New("it never happened")

// poll waits for a state that no event announces.
func (w *world) poll(every time.Duration, done func() bool) error {
	for deadline := time.Now().Add(harness.Patience); !done(); pause(w.ctx, every) {
		if w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		if time.Now().After(deadline) {
			return errNever
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func upTo(rng *random.Rand, limit time.Duration) time.Duration {
	return time.Duration(rng.Int64N(int64(limit) + 1))
}

func pick[T any](rng *random.Rand, from ...T) T { return from[rng.IntN(len(from))] }
