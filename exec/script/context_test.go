package script

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func raw(text string) json.RawMessage { return json.RawMessage(text) }

func wantEffects(t *testing.T, step Step, want ...Effect) {
	t.Helper()
	if step.Failure != nil || !reflect.DeepEqual(step.Effects, want) {
		t.Fatalf("got %s\nwant the effects %s", show(step), show(want))
	}
}

func TestEachMemberIssuesItsEffect(t *testing.T) {
	for call, want := range map[string]Effect{
		`ctx.call('functions.read', {z: 1e21, a: '<&>', n: 0.1}, {description: 'Look'})`: {Kind: KindCall, Tool: "read", Input: raw(`{"z":1e+21,"a":"<&>","n":0.1}`), Description: "Look"},

		`ctx.call('status')`:                  {Kind: KindCall, Tool: "status", Input: raw(`{}`)},
		`ctx.delegate({brief: 'b'})`:          {Kind: KindDelegate, Input: raw(`{"brief":"b"}`)},
		`ctx.agent({brief: 'b'})`:             {Kind: KindDelegate, Input: raw(`{"brief":"b"}`)},
		`ctx.sleep(ctx.hours(24000) + 0.5)`:   {Kind: KindSleep, Ms: 86_400_000_001},
		`ctx.sleep(-5)`:                       {Kind: KindSleep},
		`ctx.waitForEvent()`:                  {Kind: KindWait, Input: raw(`{}`)},
		`ctx.waitForEvent({}, {timeoutMs:0})`: {Kind: KindWait, Input: raw(`{}`), Ms: 1},
		`ctx.now()`:                           {Kind: KindNow},
		`ctx.budget()`:                        {Kind: KindBudget},
		`ctx.ask({question: 'q'})`:            {Kind: KindAsk, Input: raw(`{"question":"q"}`)},
		`ctx.continueAsNew([1])`:              {Kind: KindContinue, Input: raw(`[1]`)},
		`ctx.continueAsNew()`:                 {Kind: KindContinue, Input: raw(`null`)},
		`ctx.log('warn', 'm', {a: 1})`:        {Kind: KindLog, Level: "warn", Message: "m", Input: raw(`{"a":1}`)},
		`ctx.log('loud', 7)`:                  {Kind: KindLog, Level: "info", Message: "7"},
		`console.log('a', {b: 1}, null)`:      {Kind: KindLog, Level: "info", Message: `a {"b":1} null`},
		`console.error(new TypeError('t'))`:   {Kind: KindLog, Level: "error", Message: "TypeError: t"},
		`ctx.log('info', 'x'.repeat(70000))`:  {Kind: KindLog, Level: "info", Message: strings.Repeat("x", 65536) + "…"},
		`ctx.plan({steps: ['a'], title:'t'})`: {Kind: KindPlan, Input: raw(`{"steps":["a"],"title":"t"}`)},
		`ctx.progress({fraction: 0})`:         {Kind: KindProgress, Fraction: new(0.0)},
		`ctx.progress({fraction: 7})`:         {Kind: KindProgress, Fraction: new(1.0)},
		`ctx.progress({label: 'l'})`:          {Kind: KindProgress, Label: "l"},

		`ctx.waitForEvent({signal: 'go'}, {timeoutMs: ctx.minutes(2), label: 'l'})`: {Kind: KindWait, Input: raw(`{"signal":"go"}`), Ms: 120_000, Label: "l"},
	} {
		t.Run(call, func(t *testing.T) {
			_, step := start(t, body("await "+call))
			want.ID = 1
			wantEffects(t, step, want)
			if step.Done == want.Kind.Awaited() {
				t.Errorf("Done is %v, and so is Awaited", step.Done)
			}
		})
	}
}

func TestInputAndOutput(t *testing.T) {
	_, step := startOn(t, sharedHost, Program{
		Source: `export default (input, ctx) => [input, ctx.input === input, ctx.runId]`,
		Input:  raw(`{ "b": 1, "a": [true] }`), RunID: `run "1"`,
	})
	wantOutput(t, step, `[{"b":1,"a":[true]},true,"run \"1\""]`)

	_, step = start(t, body(`if (input !== null) throw input`))
	wantOutput(t, step, `null`)

	_, step = start(t, "const one = await Promise.resolve(1)\nexport default () => one")
	wantOutput(t, step, `1`)
}

func TestTextCrossesUnchanged(t *testing.T) {
	const text = "nul\x00 é 😀 \u2028 \\ \" </script> Due Date"
	quoted, _ := json.Marshal(text)
	vm, step := startOn(t, sharedHost, Program{Input: quoted, Source: body(
		"// A NUL in a comment: \x00\n" +
			"const literal = '\x00\\\x00\\\\\x00😀'\n" +
			"return [await ctx.call('t', input, {description: input}) === input, [...literal].map(c => c.codePointAt(0)), '\\ud800', 'é']")})
	var input string
	if err := json.Unmarshal(step.Effects[0].Input, &input); err != nil || input != text || step.Effects[0].Description != text {
		t.Fatalf("got %s, %v", show(step), err)
	}
	wantOutput(t, resolve(t, vm, 1, string(quoted)), `[true,[0,0,92,0,128512],"\ud800","é"]`)
}

func TestParallelEffectsSettleInAnyOrder(t *testing.T) {
	vm, step := start(t, body(`
		const all = await ctx.parallel([() => ctx.now(), () => 'plain', () => ctx.now()])
		const settled = await ctx.parallelSettled([() => { throw 'early' }, () => ctx.now()])
		ctx.log('info', 'last')
		return [all, settled]`))
	wantEffects(t, step, Effect{ID: 1, Kind: KindNow}, Effect{ID: 2, Kind: KindNow})
	wantEffects(t, resolve(t, vm, 2, `20`))
	wantEffects(t, resolve(t, vm, 1, `10`), Effect{ID: 3, Kind: KindNow})
	step = resolve(t, vm, 3, ``)
	wantEffects(t, step, Effect{ID: 4, Kind: KindLog, Level: "info", Message: "last"})
	wantOutput(t, step, `[[10,"plain",20],[{"status":"rejected","reason":"early"},{"status":"fulfilled","value":null}]]`)
}

func TestStepsAreMatchedByLabel(t *testing.T) {
	_, step := start(t, body(`
		const value = await ctx.step('a', () => 5)
		await ctx.step('b', () => { throw 1 }).catch(() => {})
		await ctx.step('a', async () => {})
		return value`))
	wantOutput(t, step, `5`)
	var got []string
	for _, e := range step.Effects {
		got = append(got, fmt.Sprint(e.Kind, " ", e.StepID, " ", e.Label, " ", e.Phase, " ", e.OK))
	}
	want := []string{
		"step step-1 a start false", "step step-1 a end true", "step step-2 b start false", "step step-2 b end false",
		"step step-1 a start false", "step step-1 a end true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// tangled delegates from parallel and nested steps, and names the step that each call expects.
var tangled = body(`
	const child = (label) => ctx.delegate({label})
	const shared = ctx.now()
	async function* children(label) { await shared; yield await child(label); await null; yield child(label) }
	const work = (label) => ctx.step(label, async () => {
		await null
		await child(label)
		await shared
		await ctx.parallel([() => child(label), () => ctx.step(label + '.inner', () => shared.then(() => child(label + '.inner')))])
		await ctx.sleep(1).then(() => child(label)).finally(() => child(label))
		for await (const _ of children(label)) await child(label)
	})
	await ctx.parallel([() => work('a'), () => work('b'), async () => { await shared; await child('') }, () => work('c')])
	await child('')`)

// runShuffled settles open effects in an order that the seed decides, and returns all effects.
func runShuffled(t *testing.T, source string, seed uint64) (all []Effect) {
	random := rand.New(rand.NewPCG(seed, 0))
	var open []int
	vm, step := start(t, source)
	for {
		all = append(all, step.Effects...)
		if step.isLast() {
			wantOutput(t, step, `null`)
			return all
		}
		for _, effect := range step.Effects {
			if effect.Kind.Awaited() {
				open = append(open, effect.ID)
			}
		}
		next := random.IntN(len(open))
		step = resolve(t, vm, open[next], `1`)
		open = slices.Delete(open, next, next+1)
	}
}

func TestChildrenBelongToTheirStepInEveryOrder(t *testing.T) {
	for seed := range uint64(10) {
		effects, children := runShuffled(t, tangled, seed), 0
		stepIDs := map[string]string{}
		for i, effect := range effects {
			if effect.ID != i+1 {
				t.Fatalf("seed %d: effect %d has ID %d", seed, i+1, effect.ID)
			}
			switch effect.Kind {
			case KindStep:
				stepIDs[effect.Label] = effect.StepID
			case KindDelegate:
				children++
				if string(effect.Input) != fmt.Sprintf(`{"label":%q}`, effect.Label) || effect.StepID != stepIDs[effect.Label] {
					t.Errorf("seed %d: %s", seed, show(effect))
				}
			}
		}
		if children != 3*9+2 {
			t.Errorf("seed %d: %d children", seed, children)
		}
		if !reflect.DeepEqual(effects, runShuffled(t, tangled, seed)) {
			t.Errorf("seed %d: a replay issued other effects", seed)
		}
	}
}

func TestRejections(t *testing.T) {
	rejection := Rejection{Code: "tool-error", Message: "no\x00 😀", Retryable: true, Detail: raw(`{"z":12345678901234567890,"a":2}`), Tool: "read", CallSeq: 4}
	const helper = "function look() {\n\n return ctx.call('read', {})\n}\n"

	vm, _ := start(t, body(helper+`try { await look() } catch (e) { return [e instanceof Error, e.name, e.message, {...e, detail: e.detail.a}, e.stack.match(/workflow.js:\d+/g)] }`))
	wantOutput(t, settle(t, vm, Settlement{ID: 1, Error: &rejection}),
		`[true,"Error","no\u0000 😀",{"code":"tool-error","retryable":true,"detail":2,"tool":"read","callSeq":4},["workflow.js:4","workflow.js:6"]]`)

	vm, _ = start(t, body(helper+`await ctx.step('s', look)`))
	step := settle(t, vm, Settlement{ID: 2, Error: &rejection})
	if step.Failure == nil || !strings.HasPrefix(step.Failure.Stack, "    at look (workflow.js:4:") {
		t.Fatalf("got %s", show(step))
	}
	want := Failure{Code: "tool-error", Message: rejection.Message, Stack: step.Failure.Stack, Line: 4, Retryable: true, Detail: rejection.Detail, Tool: "read", CallSeq: 4}
	if !reflect.DeepEqual(*step.Failure, want) || len(step.Effects) != 1 || step.Effects[0].Phase != "end" || step.Effects[0].OK {
		t.Errorf("got %s", show(step))
	}

	vm, _ = start(t, body(`return ctx.delegate({}).catch(e => [e.name, e.code])`))
	wantOutput(t, settle(t, vm, Settlement{ID: 1, Error: &Rejection{Code: "budget-exhausted"}}), `["BudgetExhausted","budget-exhausted"]`)
}

func TestBadArgumentsAreCatchable(t *testing.T) {
	for call, want := range map[string]string{
		`ctx.call()`:                                 "ctx.call: the tool must be a string, not undefined",
		`ctx.call('functions.')`:                     "the tool must not be blank",
		`ctx.call('t', {n: 1n})`:                     "the input cannot be written as JSON: TypeError",
		`ctx.call('t', () => {})`:                    "it is a function",
		`ctx.call('t', {}, 'why')`:                   "the options must be an object, not a string",
		`ctx.call('t', 'x'.repeat(8 << 20))`:         "the input has more than 8 MiB",
		`ctx.call('t', nested(129))`:                 "the input is nested more than 128 deep",
		`ctx.delegate('do it')`:                      "the spec must be an object",
		`ctx.delegate(cycle)`:                        "circular",
		`ctx.ask([])`:                                "not an array",
		`ctx.sleep('1s')`:                            "must be a finite number, not a string",
		`ctx.sleep(Infinity)`:                        "not Infinity",
		`ctx.sleep(1e300)`:                           "more than 100 years",
		`ctx.minutes()`:                              "ctx.minutes",
		`ctx.hours(NaN)`:                             "not NaN",
		`ctx.waitForEvent('go')`:                     "the match must be an object",
		`ctx.waitForEvent({}, {timeoutMs: '1'})`:     "timeoutMs",
		`ctx.parallel(() => {})`:                     "an array of functions",
		`ctx.parallel([ctx.now, Promise.resolve()])`: "item 1 must be a function, such as () => ctx.call(…), not a promise",
		`ctx.parallelSettled([,])`:                   "item 0",
		`ctx.step('s')`:                              "must be a function",
		`ctx.step('x'.repeat(4097), () => {})`:       "has 4097 characters, and the limit is 4096",
		`ctx.plan(['a'])`:                            "the plan must be an object",
		`ctx.plan({steps: [1]})`:                     "step 0 must be a string or an object",
		`ctx.log('only a message')`:                  "the message is missing",
		`ctx.log('info', 'm', cycle)`:                "the data cannot be written",
		`ctx.progress({fraction: '1'})`:              "the fraction",
		`ctx.continueAsNew(Symbol())`:                "it is a symbol",
	} {
		t.Run(call, func(t *testing.T) {
			const helpers = "const cycle = {}; cycle.cycle = cycle; const nested = n => n ? [nested(n - 1)] : 0\n"
			_, step := start(t, body(helpers+"try { await "+call+" } catch (e) { return e.code }"))
			wantOutput(t, step, `"invalid-input"`)
			wantEffects(t, step)
			_, step = start(t, body(helpers+"await "+call))
			wantFailure(t, step, CodeInvalidInput, 3, want)
		})
	}
}

func TestValuesAtTheLimitsCross(t *testing.T) {
	deepest := strings.Repeat("[", MaxValueDepth) + `"[{\"["` + strings.Repeat("]", MaxValueDepth)
	largest := `"` + strings.Repeat("x", MaxValueBytes-2) + `"`
	for _, value := range []string{deepest, largest} {
		vm, _ := start(t, body(`return ctx.now()`))
		wantOutput(t, resolve(t, vm, 1, value), value)
	}
}

func TestValuesPastTheLimitsAreRefused(t *testing.T) {
	for cause, value := range map[string]string{
		"nested more than 128 deep": strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6),
		"the limit is 8 MiB":        `"` + strings.Repeat("x", MaxValueBytes-1) + `"`,
	} {
		vm, _ := start(t, body(`await ctx.now()`))
		wantFailure(t, resolve(t, vm, 1, value), CodeResultTooLarge, 2, cause)
		_, step := startOn(t, sharedHost, Program{Source: body(``), Input: raw(value)})
		wantFailure(t, step, CodeInvalidInput, 0, cause)
	}
}

func TestAFloodOfProgressKeepsTheLatest(t *testing.T) {
	_, step := start(t, body(`for (let i = 1; i <= 12000; i++) ctx.progress({label: String(i)}); ctx.now()`))
	wantOutput(t, step, `null`)
	step.Effects = step.Effects[maxStepProgress-1:]
	wantEffects(t, step, Effect{ID: maxStepProgress, Kind: KindProgress, Label: "12000"}, Effect{ID: maxStepProgress + 1, Kind: KindNow})
}

func TestCheck(t *testing.T) {
	for source, want := range map[string]string{
		"// Due Date, import, eval(, process.": "",
		strings.Repeat("x", MaxSourceBytes):    "",
		strings.Repeat("x", MaxSourceBytes+1):  "the limit is 256 KiB",
		" \n\t":                                "empty",
		"'\xff'":                               "UTF-8",
	} {
		if err := Check(source); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %q", source, err, want)
		}
		if want != "" {
			_, step := start(t, source)
			wantFailure(t, step, CodeError, 0, want)
		}
	}
}
