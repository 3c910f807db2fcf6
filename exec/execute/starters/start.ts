// Calls an authored tool's default export, and writes the value to descriptor 3.
import {readFileSync, writeFileSync} from 'node:fs'

const source: string = '/run/code/tool.ts'

try {
  const tool: unknown = (await import(source)).default
  if (typeof tool !== 'function') throw 'The tool must export a function as its default.'
  const value: unknown = await tool(JSON.parse(readFileSync('/run/code/input.json', 'utf8')))
  writeFileSync(3, JSON.stringify(value) ?? 'null')
} catch (error) {
  // Only the last lines are quoted, so the message comes after the place.
  if (error instanceof Error) console.error(error.stack?.split('\n').filter((line) => line.includes(source)).reverse().join('\n'))
  for (const cause of error instanceof AggregateError ? error.errors : [error]) console.error(String(cause))
  process.exit(1)
}
// A timer or socket that the tool left open must not hold the call until its timeout.
process.exit(0)
