package script

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTheRealmHasNothingOfTheHost(t *testing.T) {
	_, step := start(t, body(`return ['std', 'os', 'bjson', 'print', 'scriptArgs', 'gc', 'navigator', 'performance', 'process',
		'require', 'fetch', 'setTimeout', 'setInterval', 'queueMicrotask', 'WeakRef', 'FinalizationRegistry', 'Atomics',
		'SharedArrayBuffer', 'QJS_PROXY_VALUE', 'Intl', 'ctx', 'host'].filter(name => name in Function('return this')())`))
	wantOutput(t, step, `[]`)
}

func TestNoModuleCanBeImported(t *testing.T) {
	dir := t.TempDir()
	names := []string{"qjs:std", "qjs:os", "qjs:bjson", "std", "os", "driver.js", "./driver.js", "././realm.js", ".././text.js"}
	for name, content := range map[string]string{"secret.js": "export default 1", "secret.json": "1"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		names = append(names, path, "."+path, "file://"+path)
	}
	input, _ := json.Marshal(names)
	_, step := startOn(t, sharedHost, Program{Input: input, Source: body(`
		const ways = [name => import(name), Function('name', 'return import(name)'), name => Promise.resolve('import(' + JSON.stringify(name) + ')').then(eval)]
		const outcomes = await Promise.allSettled(input.flatMap(name => ways.map(way => way(name))))
		return outcomes.filter(outcome => outcome.reason?.message.includes('could not load module')).length`)})
	wantOutput(t, step, strconv.Itoa(3*len(names)))
}

func TestThereIsNoClockOrChance(t *testing.T) {
	_, step := start(t, body(`
		const ways = [() => Date(), () => new Date(0), () => Date.now(), () => Date.parse('2020'), () => new Date.prototype.constructor(),
			() => new (class extends Date {})(), () => (0, eval)('Date.now()'), () => Math.random(), () => Function('return Math.random()')()]
		return ways.map(way => { try { return way() } catch (e) { return e.message.includes('ctx.now()') } }).filter(points => points !== true)`))
	wantOutput(t, step, `[]`)
}

func TestAScriptLeavesNothingForTheNext(t *testing.T) {
	h := newHost(t, Options{CacheDir: cacheDir})
	source := "let runs = 0\n" + body(`
		const found = [runs++, globalThis.left, {}.left, new Uint8Array(1 << 20).some(Boolean)]
		globalThis.left = Object.prototype.left = new Uint8Array(1 << 20).fill(1).length
		ctx.step(input, () => ctx.delegate(Object.assign({}, found)))
		await new Promise(() => {})`)
	for _, label := range []string{"first", "second"} {
		vm, step := startOn(t, h, Program{Source: source, Input: raw(strconv.Quote(label))})
		wantEffects(t, step,
			Effect{ID: 1, Kind: KindStep, StepID: "step-1", Label: label, Phase: "start"},
			Effect{ID: 2, Kind: KindDelegate, StepID: "step-1", Label: label, Input: raw(`{"0":0,"3":false}`)})
		vm.Close()
	}
}

func TestReplacingBuiltInsForgesNothing(t *testing.T) {
	wantFailures(t, CodeError, []failingScript{
		{"a negative time", body("Math.max = () => -1\nawait ctx.sleep(1) // here"), "built-ins"},
		{"a level", body("Array.prototype.includes = () => true\nctx.log('loud', 'm') // here"), "built-ins"},
		{"a kind", body("Array.prototype.push = function () { this[1] = {kind: 'other'}; return 2 }\nawait ctx.step('s', main) // here"), "built-ins"},
		{"a code", body("WeakMap.prototype.get = () => '{\"code\":\"canceled\"}'\nthrow new Error('mine') // here"), "mine"},
	})

	vm, _ := start(t, body("Map.prototype.get = () => { throw new Error('broken') }\nawait ctx.now()"))
	wantFailure(t, resolve(t, vm, 1, `1`), CodeError, 2, "broken")

	vm, step := start(t, body(`JSON.stringify = JSON.parse = Object.prototype.toJSON = () => 'mine'; return ctx.now()`))
	wantEffects(t, step, Effect{ID: 1, Kind: KindNow})
	wantOutput(t, resolve(t, vm, 1, `7`), `7`)
}

func TestTextDecoderAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\x00", "%", "é", "€", "😀", "\x80", "\xc0", "\xe0", "\xed", "\xa0", "\xf0", "\xf4", "\x90", "\xbf", "\xff", "\xf0\x9f"}
	var inputs [][]int
	var want []string
	for i := range 200 {
		var text []byte
		for range random.IntN(8) {
			text = append(text, pieces[random.IntN([]int{6, len(pieces)}[i%2])]...)
		}
		numbers := []int{}
		for _, b := range text {
			numbers = append(numbers, int(b))
		}
		decoded, _ := unicode.UTF8.NewDecoder().Bytes(text)
		inputs, want = append(inputs, numbers), append(want, string(decoded), string(decoded))
	}
	input, _ := json.Marshal(inputs)
	_, step := startOn(t, sharedHost, Program{Input: input, Source: body(`
		const decoder = new TextDecoder()
		return input.flatMap(bytes => [
			decoder.decode(Uint8Array.from(bytes).buffer),
			bytes.map(byte => decoder.decode(Uint8Array.of(byte), {stream: true})).join('') + decoder.decode()])`)})
	var got []string
	if err := json.Unmarshal(step.Output, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s\nwant %s", show(step), show(want))
	}
}

func TestTextCodecs(t *testing.T) {
	for expression, want := range map[string]string{
		`[...encoder.encode('\0é€😀\ud800')]`: `[0,195,169,226,130,172,240,159,152,128,239,191,189]`,
		`[...encoder.encode()]`:              `[]`,
		`[0, 4, 5, 9].map(size => encoder.encodeInto('a😀b', new Uint8Array(size)))`:     `[{"read":0,"written":0},{"read":1,"written":1},{"read":3,"written":5},{"read":4,"written":6}]`,
		`[{}, {ignoreBOM: true}].map(o => new TextDecoder('UTF8', o).decode(marked))`:   "[\"a\",\"\ufeffa\"]",
		`new TextDecoder().decode(new DataView(marked.buffer, 3))`:                      `"a"`,
		`new TextDecoder().decode(encoder.encode(long)) === long`:                       `true`,
		`nameOf(() => new TextDecoder('utf-8', {fatal: true}).decode(marked.slice(1)))`: `"TypeError"`,
		`nameOf(() => new TextDecoder('latin1'))`:                                       `"RangeError"`,
	} {
		_, step := start(t, body(`
			const encoder = new TextEncoder(), marked = encoder.encode('\ufeffa'), long = 'aé€😀 '.repeat(5e4)
			const nameOf = work => { try { work() } catch (e) { return e.name } }
			return `+expression))
		wantOutput(t, step, want)
	}
}
