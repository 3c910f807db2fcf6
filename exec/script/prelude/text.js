// TextEncoder and TextDecoder of the WHATWG Encoding standard, for UTF-8 only.

/** @param {(text: string, bytes: Uint8Array) => number} writeUtf8 */
export default function makeTextCodecs(writeUtf8) {
  const CHUNK = 4096
  const REPLACEMENT = 0xfffd
  const BYTE_ORDER_MARK = '\ufeff'
  const LABELS = ['utf-8', 'utf8', 'unicode-1-1-utf-8', 'unicode11utf8', 'unicode20utf8', 'x-unicode20utf8']

  /** @param {string} text */
  function encode(text) {
    const bytes = new Uint8Array(text.length * 3)
    return bytes.slice(0, writeUtf8(text, bytes))
  }

  class TextEncoder {
    get encoding() {
      return 'utf-8'
    }

    /** @param {unknown} input */
    encode(input = '') {
      return encode(String(input))
    }

    /**
     * @param {unknown} input
     * @param {unknown} bytes
     */
    encodeInto(input, bytes) {
      if (!(bytes instanceof Uint8Array)) throw new TypeError('TextEncoder.encodeInto writes into a Uint8Array')
      const all = encode(String(input).slice(0, bytes.length + 1))
      let written = Math.min(all.length, bytes.length)
      while ((all[written] & 0xc0) === 0x80) written-- // Only whole characters.
      bytes.set(all.subarray(0, written))
      return {read: decodeValid(all.subarray(0, written)).length, written}
    }
  }

  /** @param {unknown} input */
  function bytesOf(input) {
    if (input instanceof ArrayBuffer) return new Uint8Array(input)
    if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
    throw new TypeError('TextDecoder.decode takes an ArrayBuffer or a view of one')
  }

  class TextDecoder {
    /** The start of a character that the last streamed chunk cut. */
    #held = new Uint8Array()
    #atStart = true

    /**
     * @param {unknown} label
     * @param {{fatal?: unknown, ignoreBOM?: unknown}} [options]
     */
    constructor(label = 'utf-8', options) {
      if (!LABELS.includes(String(label).trim().toLowerCase())) throw new RangeError(`TextDecoder reads only UTF-8, not ${label}`)
      this.encoding = 'utf-8'
      this.fatal = Boolean(options?.fatal)
      this.ignoreBOM = Boolean(options?.ignoreBOM)
    }

    /**
     * @param {unknown} input
     * @param {{stream?: unknown}} [options]
     */
    decode(input = new Uint8Array(), options) {
      const chunk = bytesOf(input)
      const bytes = new Uint8Array(this.#held.length + chunk.length)
      bytes.set(this.#held)
      bytes.set(chunk, this.#held.length)
      const stream = Boolean(options?.stream)
      const dropsMark = this.#atStart && !this.ignoreBOM
      const wasAtStart = this.#atStart
      this.#held = new Uint8Array()
      this.#atStart = true

      const {text, end} = decode(bytes, stream, this.fatal)
      this.#held = bytes.slice(end)
      this.#atStart = !stream || (wasAtStart && text === '')
      return dropsMark && text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text
    }
  }

  /**
   * Leaves the loops to built-ins, which is many times faster, and throws for anything invalid.
   * @param {Uint8Array} bytes
   */
  function decodeValid(bytes) {
    let text = ''
    for (let start = 0, end; start < bytes.length; start = end) {
      end = start + CHUNK
      while ((bytes[end] & 0xc0) === 0x80 && end < start + CHUNK + 3) end++
      text += decodeURIComponent(escape(Reflect.apply(String.fromCharCode, null, bytes.subarray(start, end))))
    }
    return text
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} stream Whether to stop before a character that is cut short.
   * @param {boolean} fatal
   */
  function decode(bytes, stream, fatal) {
    try {
      return {text: decodeValid(bytes), end: bytes.length}
    } catch {
      // Find the faults, a byte at a time.
    }
    const pieces = []
    /** @type {number[]} */
    let points = []
    let end = 0
    while (end < bytes.length) {
      const lead = bytes[end]
      let next = end + 1
      let point = lead
      if (lead >= 0x80) {
        let more = lead < 0xc2 || lead > 0xf4 ? -1 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3
        // The second byte's range rules out overlong forms, surrogates and what is past U+10FFFF.
        let lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80
        let highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf
        point = lead & (0x3f >> more)
        for (; more > 0 && bytes[next] >= lowest && bytes[next] <= highest; more--) {
          point = (point << 6) | (bytes[next++] & 0x3f)
          lowest = 0x80
          highest = 0xbf
        }
        if (more > 0 && next === bytes.length && stream) break
        if (more !== 0 && fatal) throw new TypeError(`the data is not valid UTF-8 at byte ${end}`)
        if (more !== 0) point = REPLACEMENT
      }
      end = next
      if (points.push(point) === CHUNK) {
        pieces.push(String.fromCodePoint(...points))
        points = []
      }
    }
    return {text: pieces.join('') + String.fromCodePoint(...points), end}
  }

  return {TextEncoder, TextDecoder}
}
