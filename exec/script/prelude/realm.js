// Leaves a realm in which two runs of a script cannot differ.

/** @param {Record<string, unknown>} additions */
export default function sealRealm(additions) {
  // ECMAScript without what shows the clock, the garbage collector or other threads.
  const kept = `
    globalThis Infinity NaN undefined eval isFinite isNaN parseFloat parseInt
    decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape
    Object Function Boolean Symbol Number BigInt Math String RegExp Array JSON
    Map Set WeakMap WeakSet Iterator Promise Proxy Reflect ArrayBuffer DataView
    Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
    BigInt64Array BigUint64Array Float16Array Float32Array Float64Array
    Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError
  `.split(/\s+/)
  for (const name of Reflect.ownKeys(globalThis)) {
    if (typeof name !== 'string' || !kept.includes(name)) Reflect.deleteProperty(globalThis, name)
  }

  /** @returns {never} */
  function Date() {
    throw new Error('Date is not available, since a script must do the same when it is replayed. Use `await ctx.now()` for the time')
  }
  Date.now = Date.parse = Date.UTC = Date

  Math.random = () => {
    throw new Error(
      'Math.random is not available, since a script must do the same when it is replayed. Derive a number from the input or from `await ctx.now()`',
    )
  }

  // The prelude's own frames count against the limit, and are dropped from a failure's stack.
  Error.stackTraceLimit = 24
  Reflect.deleteProperty(Error, 'prepareStackTrace') // It would hand out the prelude's functions.

  for (const [name, value] of Object.entries({Date, ...additions})) {
    Object.defineProperty(globalThis, name, {value, writable: true, configurable: true})
  }
}
