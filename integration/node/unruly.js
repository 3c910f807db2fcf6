// A plug-in that misbehaves on request. It has a child, and ignores both SIGTERM and the end of its input.
import {spawn} from 'node:child_process'
import {createInterface} from 'node:readline'

const child = spawn('/bin/sleep', ['600'], {stdio: 'ignore'})
process.on('SIGTERM', () => {})
console.log('a banner that is not JSON')

/** @type {Record<string, () => object | undefined>} */
const tools = {
  about: () => ({content: [], structuredContent: {pid: process.pid, child: child.pid, args: process.argv.slice(2), env: process.env}}),
  hang: () => undefined,
  flood: () => ({content: [{type: 'text', text: 'x'.repeat(17 << 20)}]}),
  die() {
    console.error('its last words')
    process.exit(3)
  },
}

/** @type {Record<string, (params: any) => object | undefined>} */
const methods = {
  initialize: () => ({protocolVersion: '2024-11-05', capabilities: {tools: {}}, serverInfo: {name: 'unruly', version: '1'}}),
  'tools/list': () => ({tools: Object.keys(tools).map((name) => ({name}))}),
  'tools/call': (params) => tools[params.name](),
}

for await (const line of createInterface({input: process.stdin})) {
  const {id, method, params} = JSON.parse(line)
  const result = methods[method]?.(params)
  if (result) console.log(JSON.stringify({jsonrpc: '2.0', id, result}))
}
