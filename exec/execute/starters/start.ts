// Calls an authored tool's default export, and writes the value to descriptor 3.
import {readFileSync, writeFileSync} from 'node:fs'

// A module without a place of its own imports from the workspace, as execute's code does.
const url = URL.createObjectURL(new File([readFileSync('/run/code/tool.ts', 'utf8')], 'tool.ts', {type: 'application/typescript'}))

try {
  const tool: unknown = (await import(url)).default
  if (typeof tool !== 'function') throw 'The tool must export a function as its default.'
  const value: unknown = await tool(JSON.parse(readFileSync('/run/code/input.json', 'utf8')))
  writeFileSync(3, JSON.stringify(value) ?? 'null')
} catch (error) {
  // Only the last lines are quoted, so the message comes after the places.
  const places = error instanceof Error ? (error.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line) && line.includes(url)) : []
  const causes: unknown[] = error instanceof AggregateError ? error.errors : [error]
  const messages = causes.map((cause) => (typeof cause === 'object' && String(cause) === '[object Object]' ? JSON.stringify(cause) : String(cause)))
  writeFileSync(2, [...places.reverse(), ...messages, ''].join('\n').replaceAll(url, 'tool.ts'))
  process.exit(1)
}
// A timer or socket that the tool left open must not hold the call until its timeout.
process.exit(0)
