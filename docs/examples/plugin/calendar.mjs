// A plug-in with one tool and no dependencies. It speaks MCP: one JSON-RPC message
// a line, on standard input and output. A larger one would use an MCP SDK.
import {createInterface} from 'node:readline'

const weekend = (process.env.WEEKEND ?? '').split(',')
const weekdays = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat']

const addWorkdays = {
  name: 'add_workdays',
  description: 'Give the date that lies a number of working days after another.',
  inputSchema: {
    type: 'object',
    properties: {
      date: {type: 'string', description: 'YYYY-MM-DD'},
      days: {type: 'integer', minimum: 0, maximum: 10000},
    },
    required: ['date', 'days'],
  },
  // It changes nothing, so a call that a crash interrupts simply runs again.
  annotations: {readOnlyHint: true},
}

/** @param {{date: string, days: number}} input It has been checked against the schema. */
function run({date, days}) {
  const day = new Date(`${date}T00:00Z`)
  if (!day.toJSON()?.startsWith(`${date}T`)) {
    return {isError: true, content: [{type: 'text', text: `${date} is not a date`}]}
  }
  while (days > 0) {
    day.setUTCDate(day.getUTCDate() + 1)
    if (!weekend.includes(weekdays[day.getUTCDay()])) days--
  }
  const result = {date: day.toISOString().slice(0, 10)}
  return {content: [{type: 'text', text: result.date}], structuredContent: result}
}

/** @type {Record<string, (params: any) => object>} */
const methods = {
  initialize: () => ({protocolVersion: '2025-06-18', capabilities: {tools: {}}, serverInfo: {name: 'calendar', version: '1'}}),
  ping: () => ({}),
  'tools/list': () => ({tools: [addWorkdays]}),
  'tools/call': (params) => run(params.arguments),
}

for await (const line of createInterface({input: process.stdin})) {
  const {id, method, params} = JSON.parse(line)
  if (id === undefined) continue // a notification
  const answer = Object.hasOwn(methods, method) ? {result: methods[method](params)} : {error: {code: -32601, message: 'Method not found'}}
  console.log(JSON.stringify({jsonrpc: '2.0', id, ...answer}))
}
