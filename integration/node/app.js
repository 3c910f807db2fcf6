// The client side of a released Seed app: the SDK signs and encodes every request,
// and decodes every answer.
import assert from 'node:assert/strict'
import {on, once} from 'node:events'
import * as blobs from '@seed-hypermedia/client/blobs'
import * as cbor from '@seed-hypermedia/client/cbor'
import WebSocket from 'ws'

/** @typedef {Record<string, any>} Fields */

export class App {
  /**
   * @param {string} url The server's origin.
   * @param {blobs.Signer} signer
   * @param {Fields} [envelope] More fields for each envelope. Protocol 1 has no `protocol`.
   */
  constructor(url, signer, envelope = {}) {
    this.url = url
    this.signer = signer
    this.envelope = envelope
  }

  /**
   * @param {string} name
   * @param {Fields} fields
   */
  async seal(name, fields) {
    const {principal} = this.signer
    /** @type {any} The SDK's Blob has `ts` at the top, and an envelope has it in the action. */
    const envelope = {
      type: 'AgentsAction',
      signer: principal,
      account: principal,
      sig: new Uint8Array(blobs.ED25519_SIGNATURE_SIZE),
      action: {_: name, ts: Date.now(), ...fields},
      ...this.envelope,
    }
    return new Uint8Array(cbor.encode(await blobs.sign(this.signer, envelope)))
  }

  /**
   * Decodes the body before it looks at the status, as apps do.
   * @param {Uint8Array<ArrayBuffer>} body
   * @returns {Promise<{status: number, answer: Fields}>}
   */
  async post(body) {
    const response = await fetch(`${this.url}/api/message`, {
      method: 'POST',
      headers: {'Content-Type': 'application/cbor', Accept: 'application/cbor'},
      body,
    })
    const bytes = new Uint8Array(await response.arrayBuffer())
    const answer = cbor.decode(bytes)
    assert.deepEqual(new Uint8Array(cbor.encode(answer)), bytes, `${answer._} is not canonical DAG-CBOR`)
    assertNoNull(answer, answer._)
    return {status: response.status, answer}
  }

  /**
   * Sends an action that must succeed.
   * @param {string} name
   * @param {Fields} [fields]
   * @param {string} [answerName]
   */
  async call(name, fields = {}, answerName = `${name}Response`) {
    const {status, answer} = await this.post(await this.seal(name, fields))
    assert.deepEqual([status, answer._], [200, answerName], `${name}: ${answer.message}`)
    return answer
  }

  /**
   * Sends an action that must fail, and returns its message.
   * @param {number} wanted The status.
   * @param {string} name
   * @param {Fields} [fields]
   * @returns {Promise<string>}
   */
  async refused(wanted, name, fields = {}) {
    const {status, answer} = await this.post(await this.seal(name, fields))
    assert.deepEqual([status, answer._], [wanted, 'Error'])
    return answer.message
  }

  /**
   * Subscribes as soon as the socket opens, without waiting for `connected`.
   * @param {Fields} fields
   */
  async subscribe(fields) {
    const socket = new WebSocket(`${this.url.replace('http', 'ws')}/agents/ws`)
    const messages = on(socket, 'message', {close: ['close']})
    await once(socket, 'open')
    socket.send(await this.seal('Subscribe', fields))
    const feed = {
      close: () => socket.close(),
      /**
       * Returns the frames up to and including the first that matches.
       * @param {(frame: Fields) => unknown} match
       */
      async until(match) {
        /** @type {Fields[]} */
        const frames = []
        for (;;) {
          const {value, done} = await messages.next()
          assert(!done, 'the socket closed')
          const [data, isBinary] = value
          assert(!isBinary, 'a frame is not JSON text')
          const frame = JSON.parse(String(data))
          assert.notEqual(frame._, 'error', frame.message)
          assertNoNull(frame, frame._)
          frames.push(frame)
          if (match(frame)) return frames
        }
      },
    }
    await feed.until((frame) => frame._ === 'subscribed')
    return feed
  }
}

/**
 * Apps do not guard against null in place of a list or an absent field.
 * @param {unknown} value
 * @param {string} path
 */
function assertNoNull(value, path) {
  assert.notEqual(value, null, `${path} is null`)
  if (typeof value !== 'object' || value instanceof Uint8Array) return
  for (const [key, inner] of Object.entries(value ?? {})) assertNoNull(inner, `${path}.${key}`)
}
