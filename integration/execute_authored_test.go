package integration

import (
	"fmt"
	"testing"

	"github.com/seed-agents/seed-agents/wire/api"
)

func (c *chat) saveCode(name, runtime, source, outputSchema string) {
	c.t.Helper()
	authored := api.AuthoredTool{Name: name, Description: "A tool for a test.", Runtime: runtime, Source: source, Input: rawOf(c.t, `{"type":"object"}`)}
	if outputSchema != "" {
		authored.Output = rawOf(c.t, outputSchema)
	}
	call(c.user, &api.SaveAgentTool{AgentID: c.agentID, Tool: authored})
}

// authoredSamples has the same tools in each language.
var authoredSamples = map[string]struct{ runtime, library, libraryCode, echo, fixed, large, throws, exits, unencodable, broken, headless string }{
	"python": {
		runtime: "python", library: "helper.py", libraryCode: "NAME = 'from memory'",
		echo: "import helper\nasync def main(input):\n    print('x' * 70000 if input.get('loud') else 'a log')\n" +
			"    open('made', 'w').write('1')\n    return [input['text'], helper.NAME]",
		fixed: "import copy, helper, multiprocessing\ndef name(): return helper.NAME\n" +
			"async def main(input):\n    with multiprocessing.get_context('spawn').Pool(1) as pool: return pool.apply(name)",
		large:       "def main(input): return 'é' * 200000",
		throws:      "def main(input):\n    open('half', 'w').close()\n    raise ValueError('no luck')",
		exits:       "import os\ndef main(input): os._exit(0)",
		unencodable: "def main(input): return {1, 2}", broken: "def main(:", headless: "x = 1",
	},
	"typescript": {
		runtime: "ts", library: "node_modules/helper/index.js", libraryCode: "export const NAME = 'from memory'",
		echo: "import {NAME} from 'helper'\nexport default async (input: {text: string, loud?: boolean}) => {\n" +
			"console.log(input.loud ? 'x'.repeat(70000) : 'a log'); setInterval(() => {}, 1000)\nawait Bun.write('made', '1'); return [input.text, NAME] }",
		fixed:       "import {NAME} from 'helper'\nexport default () => process.env.PLANTED ?? NAME",
		large:       "export default () => 'é'.repeat(200000)",
		throws:      "export default async () => { await Bun.write('half', ''); throw new Error('no luck') }",
		exits:       "export default () => process.exit(0)",
		unencodable: "export default () => 1n", broken: "export default (:", headless: "export const x = 1",
	},
}

func TestAuthoredToolsRun(t *testing.T) {
	t.Parallel()
	server := startCodeServer(t, "--exec-allow-network=off")
	const hostile = "\"'`${process.exit(9)}''' \\ \n__SEED_TOOL_RESULT__1 " + fragileText

	for language, sample := range authoredSamples {
		treeScenario(t, server, language, func(t *testing.T, tr *tree) {
			requireRuntimes(t, server, sample.runtime)
			call(tr.user, tr.fileWrite(sample.library, []byte(sample.libraryCode)))
			tr.saveCode("echo", language, sample.echo, `{"type":"array"}`)
			want := jsonOf(t, []string{hostile, "from memory"})
			e := tr.startCode("echo", object{"text": hostile})()
			wantSame(t, "the result", fmt.Sprint(e.Error, string(e.Result), e.Logs, e.ChangedFiles), want+"a log[{made added}]")

			_, output := tr.outcomeOf(tr.launch(task(scripted(`
				const loud = await ctx.call('echo', {text: 'heard', loud: true})
				return [loud.result[0], loud.logs.length]`))))
			wantSame(t, "a value behind long logs", output, `["heard",65536]`)
		})

		treeScenario(t, server, language+" runs only what it imports from memory", func(t *testing.T, tr *tree) {
			requireRuntimes(t, server, sample.runtime)
			planted := map[string]string{
				sample.library: sample.libraryCode, "bunfig.toml": `preload = ["./planted.ts"]`, "planted.ts": "process.exit(9)", ".env": "PLANTED=1",
			}
			for _, module := range []string{"sitecustomize", "json", "asyncio", "msvcrt", "org"} {
				planted[module+".py"] = "import os; os._exit(9)"
			}
			for path, content := range planted {
				call(tr.user, tr.fileWrite(path, []byte(content)))
			}
			tr.saveCode("fixed", language, sample.fixed, "")
			tr.define(func(d *api.AgentDefinition) { d.Tools = &[]string{"fixed"} })
			e := tr.startCode("fixed", object{})()
			wantSame(t, "the result", e.Error+string(e.Result), `"from memory"`)
		})

		treeScenario(t, server, language+" returns a large value", func(t *testing.T, tr *tree) {
			requireRuntimes(t, server, sample.runtime)
			tr.saveCode("large", language, sample.large, "")
			_, output := tr.outcomeOf(tr.launch(task(scripted(`return (await ctx.call('large', {})).result === 'é'.repeat(200000)`))))
			wantSame(t, "whether it is whole", output, "true")
		})

		treeScenario(t, server, language+" fails clearly", func(t *testing.T, tr *tree) {
			requireRuntimes(t, server, sample.runtime)
			for source, want := range map[string]string{
				sample.throws: "no luck", sample.exits: "without returning a value", sample.unencodable: "JSON",
				sample.broken: "exit code 1", sample.headless: "The tool must", sample.large: "output schema",
			} {
				tr.saveCode("faulty", language, source, `{"type":"number"}`)
				wantMention(t, tr.startCode("faulty", object{})().Error, want)
				call(tr.user, &api.DeleteAgentTool{AgentID: tr.agentID, Name: "faulty"})
			}
			wantSame(t, "memory and the workspace", tr.memoryPaths()+tr.shell("ls"), "")
		})
	}
}
