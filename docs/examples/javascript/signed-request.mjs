// Signs requests with the Seed SDK: first as an account, then as a device that the
// account has delegated to. It needs Node 20 and a local server.
//
//   npm install @seed-hypermedia/client
//   node signed-request.mjs http://127.0.0.1:3050
import * as blobs from '@seed-hypermedia/client/blobs'
import * as cbor from '@seed-hypermedia/client/cbor'

const server = process.argv[2] ?? 'http://127.0.0.1:3050'

/**
 * Signs and sends one action.
 * @param {blobs.Signer} signer
 * @param {{_: string, [field: string]: unknown}} action
 * @param {object} [delegation] Envelope fields for acting as another account.
 */
async function send(signer, action, delegation) {
  /** @type {any} */
  const envelope = {
    type: 'AgentsAction',
    protocol: 3,
    signer: signer.principal,
    account: signer.principal,
    action: {...action, ts: Date.now()},
    ...delegation,
  }
  const response = await fetch(`${server}/api/message`, {
    method: 'POST',
    headers: {'Content-Type': 'application/cbor'},
    body: new Uint8Array(cbor.encode(await blobs.sign(signer, envelope))),
  })
  const answer = cbor.decode(new Uint8Array(await response.arrayBuffer()))
  if (!response.ok) throw Object.assign(new Error(answer.message), {status: response.status})
  return answer
}

// A new key is a new account. Keep owner.seed to use it again.
const owner = blobs.generateNobleKeyPair()
console.log('account', blobs.principalToString(owner.principal))
await send(owner, {_: 'SetModelProvider', name: 'local', provider: {type: 'ollama'}})
await send(owner, {
  _: 'CreateAgent',
  clientRequestId: 'first-agent',
  definition: {name: 'Helper', systemPrompt: 'Be brief.', modelProvider: 'local', model: 'qwen3'},
})

// The owner signs a capability for the device, which never sees the owner's key.
const device = await blobs.generateWebCryptoKeyPair()
const grant = await blobs.createCapability(owner, device.principal, 'AGENT', Date.now(), {label: 'Laptop'})
const delegation = {account: owner.principal, capability: grant.cid.toString(), capabilityBlob: grant.data}
const {agents} = await send(device, {_: 'ListAgents'}, delegation)
console.log('the device sees', agents[0].definition.name)

await send(owner, {_: 'RevokeSigner', signerId: blobs.principalToString(device.principal)})
await send(device, {_: 'ListAgents'}, delegation).then(
  () => Promise.reject(new Error('the revoked device was served')),
  (error) => console.log('once revoked it gets', error.status),
)
