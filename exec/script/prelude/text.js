// TextEncoder and TextDecoder of the WHATWG Encoding standard, for UTF-8 only.

export default function makeTextCodecs() {
  const REPLACEMENT = 0xfffd
  const BYTE_ORDER_MARK = '\ufeff'
  const LABELS = ['utf-8', 'utf8', 'unicode-1-1-utf-8', 'unicode11utf8', 'unicode20utf8', 'x-unicode20utf8']

  /**
   * Writes as many whole characters as fit.
   * @param {string} text
   * @param {Uint8Array} bytes
   */
  function encodeInto(text, bytes) {
    let read = 0
    let written = 0
    while (read < text.length) {
      let point = text.codePointAt(read) ?? 0
      if (point >= 0xd800 && point <= 0xdfff) point = REPLACEMENT
      let more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3
      if (written + more >= bytes.length) break
      read += more === 3 ? 2 : 1
      bytes[written++] = more === 0 ? point : (0xff80 >> more) | (point >> (6 * more))
      while (more-- > 0) bytes[written++] = 0x80 | ((point >> (6 * more)) & 0x3f)
    }
    return {read, written}
  }

  class TextEncoder {
    get encoding() {
      return 'utf-8'
    }

    /** @param {unknown} input */
    encode(input = '') {
      const text = String(input)
      const bytes = new Uint8Array(text.length * 3)
      return bytes.slice(0, encodeInto(text, bytes).written)
    }

    /**
     * @param {unknown} input
     * @param {unknown} bytes
     */
    encodeInto(input, bytes) {
      if (!(bytes instanceof Uint8Array)) throw new TypeError('TextEncoder.encodeInto writes into a Uint8Array')
      return encodeInto(String(input), bytes)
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
   * @param {Uint8Array} bytes
   * @param {boolean} stream Whether to stop before a character that is cut short.
   * @param {boolean} fatal
   */
  function decode(bytes, stream, fatal) {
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
      if (points.push(point) === 4096) {
        pieces.push(String.fromCodePoint(...points))
        points = []
      }
    }
    return {text: pieces.join('') + String.fromCodePoint(...points), end}
  }

  return {TextEncoder, TextDecoder}
}
