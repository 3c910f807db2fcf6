package script

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"time"

	"github.com/seed-agents/seed-agents/exec/script/internal/quickjs"
)

//go:embed prelude/*.js
var prelude embed.FS

// runner is the child's side of a VM. It holds one script at a time.
type runner struct {
	engine *quickjs.Engine
	// The functions that prelude/driver.js returns.
	driver struct{ start, settle, fail quickjs.Value }
	fuel   time.Duration
	onTick func()
	session
}

// session is what a runner knows of its script.
type session struct {
	source  string
	lastID  int
	awaited map[int][]quickjs.Position // Where each open effect was issued.
	codes   map[string]bool            // Those that ctx has rejected with.

	step         Step
	stepBytes    int
	stepProgress int
	fuelEnd      time.Duration // In CPU time.
}

// boot starts the engine and runs the prelude, once for all the scripts of this process.
func (r *runner) boot(cacheDir string) (err error) {
	if r.engine, err = quickjs.New(cacheDir, r); err != nil {
		return err
	}
	e := r.engine
	must := func(v quickjs.Value, ok bool) quickjs.Value {
		if !ok {
			panic(fmt.Sprintf("the prelude threw: %s", e.Text(e.Property(v, "message"))))
		}
		return v
	}
	load := func(name string) quickjs.Value {
		source, err := prelude.ReadFile("prelude/" + name)
		if err != nil {
			panic(err)
		}
		return must(e.Import(name, string(source)))
	}
	err = e.Run(func() {
		driver := must(e.Call(load("driver.js"), e.HostFunction(), load("context.js"), load("realm.js"), load("text.js")))
		r.driver.start, r.driver.settle, r.driver.fail = e.Property(driver, "start"), e.Property(driver, "settle"), e.Property(driver, "fail")
	})
	e.Save()
	return err
}

func (r *runner) forget() error {
	r.session = session{}
	return r.engine.Restore()
}

func (r *runner) start(program Program) Step {
	r.session = session{source: program.Source, awaited: map[int][]quickjs.Position{}, codes: map[string]bool{CodeInvalidInput: true}}
	e := r.engine
	return r.run(func() {
		if thrown, ok := e.Compile(program.Source); !ok {
			r.call(r.driver.fail, thrown)
			return
		}
		r.call(r.driver.start, r.json(program.Input), r.json(program.RunID), r.json(program.LoadOnly))
	})
}

func (r *runner) settle(s Settlement) Step {
	issuedAt := r.awaited[s.ID]
	delete(r.awaited, s.ID)
	return r.run(func() {
		if s.Error == nil {
			r.call(r.driver.settle, quickjs.Int(int32(s.ID)), r.json(s.Value))
			return
		}
		r.codes[s.Error.Code] = true
		r.call(r.driver.settle, quickjs.Int(int32(s.ID)), r.json(s.Error), r.json(r.engine.Trace(issuedAt...)))
	})
}

// json returns a JavaScript string for the prelude to parse. Unlike other text, JSON has no NUL.
func (r *runner) json(value any) quickjs.Value {
	if raw, ok := value.(json.RawMessage); ok {
		return r.engine.String(cmp.Or(string(bytes.ToValidUTF8(raw, []byte("\uFFFD"))), "null"))
	}
	var text bytes.Buffer
	if err := newEncoder(&text).Encode(value); err != nil {
		panic(err) // It was decoded from JSON.
	}
	return r.engine.String(text.String())
}

// call enters the prelude, which throws only if the script has broken a built-in that it uses.
func (r *runner) call(function quickjs.Value, arguments ...quickjs.Value) {
	if thrown, ok := r.engine.Call(function, arguments...); !ok {
		r.engine.Call(r.driver.fail, thrown)
	}
}

// run takes a step, of which enter is the beginning.
func (r *runner) run(enter func()) Step {
	r.fuelEnd = cpuTime() + r.fuel
	err := r.engine.Run(func() {
		enter()
		r.engine.RunJobs()
	})
	switch {
	case err != nil && r.step.Failure == nil:
		r.step.Done, r.step.Output, r.step.Failure = false, nil, r.halted(err)
	case !r.step.isLast() && len(r.awaited) == 0:
		r.step.Failure = r.deadlocked()
	}
	step := r.step
	r.step, r.stepBytes, r.stepProgress = Step{}, 0, 0
	return step
}

// Tick halts a script that is out of fuel.
func (r *runner) Tick() error {
	r.onTick()
	if r.fuelEnd != 0 && cpuTime() > r.fuelEnd {
		return errNoFuel
	}
	return nil
}
