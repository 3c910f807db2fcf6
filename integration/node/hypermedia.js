// Holds the Go SDK's work against Seed's own. Started by ../hypermedia_sdk_test.go,
// which sends the cases on standard input. The site in them is on loopback.
import assert from 'node:assert/strict'
import {json} from 'node:stream/consumers'
import * as blobs from '@seed-hypermedia/client/blobs'
import * as diff from '@seed-hypermedia/client/block-diff'
import {blocksToMarkdown} from '@seed-hypermedia/client/blocks-to-markdown'
import * as cbor from '@seed-hypermedia/client/cbor'
import {createSeedClient} from '@seed-hypermedia/client/client'
import {commentRecordIdFromBlob} from '@seed-hypermedia/client/comment'
import {fileToIpfsBlobs} from '@seed-hypermedia/client/file-to-ipfs'
import {unpackHmId} from '@seed-hypermedia/client/hm-types'
import {parseMarkdown} from '@seed-hypermedia/client/markdown-to-blocks'

/** @typedef {import('@seed-hypermedia/client/hm-types').HMDocument} Document */
/** @typedef {{cid: string, data: string, record?: string}} Blob */
/** @typedef {{url: string, markdown: string, create: string, edited: string, update: string}} Case */

const input = /** @type {{site: string, blobs: Blob[], file: Blob, documents: Case[]}} */ (await json(process.stdin))
assert.match(input.site, /^http:\/\/127\.0\.0\.1:/)
const site = createSeedClient(input.site)

/** @param {string} base64 */
const bytes = (base64) => new Uint8Array(Buffer.from(base64, 'base64'))

/** @param {string} base64 */
const decode = (base64) => /** @type {blobs.Blob & {body?: {ops: {type: string}[]}}} */ (cbor.decode(bytes(base64)))

for (const blob of input.blobs) {
  const value = decode(blob.data)
  assert.ok(blobs.verify(value), `the signature of a ${value.type}`)
  assert.ok(!blobs.verify({...value, ts: value.ts + 1}), 'a changed blob must not verify')
  assert.equal(blobs.encode(value).cid.toString(), blob.cid)
  if (blob.record) assert.equal(await commentRecordIdFromBlob(bytes(blob.data)), blob.record)
}
assert.equal((await fileToIpfsBlobs(bytes(input.file.data))).cid, input.file.cid)

/**
 * Leaves out childrenType: Group, which is the default, and so no change to the Go SDK.
 * @template T
 * @param {T} value
 * @returns {T}
 */
const ungrouped = (value) => JSON.parse(JSON.stringify(value, (key, inner) => (key === 'childrenType' && inner === 'Group' ? undefined : inner)))

/**
 * Returns the ops on blocks. Each parser invents the ids of new cells, so those become "new".
 * Moves are sorted by parent, since the Go SDK reorders them where a site would drop one.
 * @param {{type: string, parent?: string}[]} ops
 * @param {string} known holds the ids that are not invented
 */
function comparable(ops, known) {
  /** @param {string} id */
  const name = (id) => (known.includes(`"${id}"`) || known.includes(`:${id} `) ? id : 'new')
  const moves = ops.filter((op) => op.type === 'MoveBlocks').sort((a, b) => String(a.parent).localeCompare(String(b.parent)))
  const text = JSON.stringify([...ops.filter((op) => op.type !== 'SetAttributes' && op.type !== 'MoveBlocks'), ...moves])
  return /** @type {unknown[]} */ (JSON.parse(text, (key, value) => (key === 'id' ? name(value) : key === 'blocks' ? value.map(name) : value)))
}

/**
 * @param {Document['content']} content
 * @param {string} markdown
 * @param {string} change the Go SDK's blob that turns content into markdown
 */
function compareOps(content, markdown, change) {
  const old = ungrouped(content.map(diff.toAPIBlockNode))
  const ops = diff.computeReplaceOps(diff.createBlocksMap(old), diff.rebindTableIdentities(old, ungrouped(parseMarkdown(markdown).tree)))
  const known = JSON.stringify(content) + markdown
  assert.deepEqual(comparable(ungrouped(decode(change).body?.ops ?? []), known), comparable(ops, known), markdown)
}

for (const {url, markdown, create, edited, update} of input.documents) {
  const resource = await site.request('Resource', /** @type {NonNullable<ReturnType<typeof unpackHmId>>} */ (unpackHmId(url)))
  assert.ok(resource.type === 'document', url)
  compareOps([], markdown, create)
  assert.deepEqual(parseMarkdown(markdown).metadata, resource.document.metadata)
  assert.equal(blocksToMarkdown(resource.document, {ipfsGateway: false}), markdown)
  compareOps(resource.document.content, edited, update)
}
console.log(`checked ${input.blobs.length} blobs and ${input.documents.length} documents`)
