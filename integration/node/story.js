// Uses a server as a released app does, from a first secret to a deleted agent.
// Started by ../node_test.go as: node story.js PROTOCOL SERVER_URL MODEL_URL API_KEY
import assert from 'node:assert/strict'
import * as blobs from '@seed-hypermedia/client/blobs'
import {App} from './app.js'

/** @typedef {import('./app.js').Fields} Fields */

const [version, url, modelUrl, apiKey] = process.argv.slice(2)
const protocol = Number(version)
const versioned = protocol > 1 ? {protocol} : {}
const owner = blobs.generateNobleKeyPair()
const accountId = blobs.principalToString(owner.principal)
const app = new App(url, owner, versioned)
const note = 'café, 日本語 and 🌱'

async function createAgent() {
  assert.deepEqual((await app.call('ListAgents')).agents, [])
  const {secret} = await app.call('SetSecret', {name: 'key', value: new TextEncoder().encode(apiKey), metadata: {weight: 0.5}})
  assert.deepEqual([secret.hasValue, secret.value, secret.metadata], [true, undefined, {weight: 0.5}])
  await app.call('SetModelProvider', {name: 'local', provider: {type: 'custom', baseUrl: modelUrl, secretRefs: {apiKey: 'key'}}})
  assert.equal((await app.call('ListModelProviders')).providers[0].hasSecrets, true)

  const definition = {name: 'Notes', systemPrompt: 'Keep notes.', modelProvider: 'local', model: 'fake'}
  const {agentId} = await app.call('CreateAgent', {definition, clientRequestId: 'agent'})
  const got = await app.call('GetAgent', {agentId})
  assert.deepEqual([got.agent.account, got.agent.accessRole], [accountId, 'owner'])
  assert.equal(got.agent.definition.systemPrompt[0].block.text, 'Keep notes.')
  assert.deepEqual(got.sessions, protocol === 1 ? [] : undefined)
  return got.agent
}

/**
 * The model holds back the end of its answer until this process prints a line, so
 * the first delta must have been streamed.
 * @param {string} sessionId
 */
async function takeTurn(sessionId) {
  const key = `sessions/${sessionId}`
  const feed = await app.subscribe({key})
  const message = {sessionId, content: [{type: 'text', text: note}], clientMessageId: 'message'}
  const answered = app.call('MessageSession', message)
  const frames = await feed.until((frame) => frame.patch?.textDelta)
  console.log('streaming')
  frames.push(...(await feed.until((frame) => frame.value?.status === 'idle')))
  feed.close()

  const streamed = frames.map(({patch}) => (patch?.done ? '' : (patch?.textDelta ?? ''))).join('')
  assert.equal(streamed, `Noted: ${note}`)
  const events = frames.filter((frame) => frame._ === 'append').map((frame) => frame.event)
  const [asked, call, result, answer] = events.map((event) => event.event)
  assert.deepEqual(events.map((event) => event.seq), [1, 2, 3, 4])
  assert.deepEqual([asked.content, answer.content], [note, streamed])
  assert.deepEqual([call.type, call.name, call.input], ['tool_call', 'write', {address: '~/memory/note.md', content: note}])
  assert.deepEqual([result.type, result.toolCallId, result.error], ['tool_result', call.id, undefined])
  assert.equal((await answered).assistantEventId, events[3].id)

  assert.deepEqual(await app.call('MessageSession', message), await answered)
  assert.deepEqual((await app.call('GetSession', {sessionId})).events, events)
  const again = await app.subscribe({key, afterSeq: 3})
  assert.deepEqual((await again.until((frame) => frame._ === 'append')).at(-1)?.event, events[3])
  again.close()
}

/** @param {Fields} agent */
async function lookAround({id: agentId, definition}) {
  assert.equal((await app.call('ReadAgentMemoryFile', {agentId, path: 'note.md'})).file.content, note)
  const bytes = Uint8Array.of(0, 255, 128)
  await app.call('WriteAgentMemoryFile', {agentId, path: 'raw.bin', content: bytes})
  assert.deepEqual((await app.call('ReadAgentMemoryFile', {agentId, path: 'raw.bin'})).file.data, bytes)
  assert.equal((await app.call('ListAgentMemory', {agentId})).entries.length, 2)
  assert.equal((await app.call('ListRuns', {agentId})).runs[0].status, 'succeeded')
  assert.equal((await app.call('ListSessions')).agents[0].id, agentId)

  const updated = await app.call('UpdateAgent', {agentId, definition: {...definition, name: 'Diary'}}, 'GetAgentResponse')
  assert.deepEqual(updated.agent.definition, {...definition, name: 'Diary'})
  assert.deepEqual([updated.sessionCount, updated.sessions?.length], [1, protocol === 1 ? 1 : undefined])
}

/** A browser has a key of its own, to which the account delegates. */
async function useFromABrowser() {
  const device = await blobs.generateWebCryptoKeyPair()
  const grant = await blobs.createCapability(owner, device.principal, 'AGENT', Date.now())
  const forOwner = {...versioned, account: owner.principal}
  const browser = new App(url, device, forOwner)
  assert.match(await browser.refused(401, 'ListAgents'), /Signer is not authorized/)
  if (protocol === 1) {
    assert.equal((await new App(url, device).call('RegisterSigner', {capability: grant.data})).accountId, accountId)
  } else {
    await new App(url, device, {...forOwner, capability: grant.cid.toString(), capabilityBlob: grant.data}).call('ListAgents')
  }
  assert.equal((await browser.call('ListAgents')).agents.length, 1)
}

const health = await (await fetch(`${url}/agents/api/health`)).json()
assert.equal(health.status, 'ok')
const agent = await createAgent()
const hints = await app.subscribe({key: `account/${accountId}`})
const {sessionId} = await app.call('CreateSession', {agentId: agent.id, title: 'Untitled session'})
await hints.until(({value}) => value?.reason === 'session-created' && value.sessionId === sessionId)
hints.close()
await takeTurn(sessionId)
await lookAround(agent)
await useFromABrowser()

assert.equal(await app.refused(400, 'Dance'), 'Unsupported action: Dance')
await app.call('DeleteAgent', {agentId: agent.id})
assert.equal(await app.refused(404, 'GetSession', {sessionId}), 'Session not found')
console.log('done')
