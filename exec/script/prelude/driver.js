// Joins a script to its host, which loads the prelude's modules once and passes them here.
//
// The prelude shares a realm with the script. One that replaces a built-in can break its own
// ctx, but gains nothing: the host checks all that it is handed, and keeps the limits.

/**
 * What the driver gives to context.js.
 * @typedef {object} Port
 * @property {(fields: Fields, input?: Input) => number} tell Issues an effect that is not awaited.
 * @property {(fields: Fields, input?: Input) => Promise<unknown>} ask Issues an awaited effect.
 * @property {(message: string) => Error} invalid Makes the error for a bad argument.
 * @property {() => number} scope The number of the enclosing ctx.step, or 0.
 * @property {<T>(scope: number, work: () => T) => T} within Runs work, and all that it awaits, in a scope.
 *
 * @typedef {{kind: string} & Record<string, string | number | boolean | undefined>} Fields
 * @typedef {{name: string, value: unknown}} Input A value, and what an error calls it.
 */

/**
 * @param {(question: number, first?: unknown, second?: unknown) => number} host
 * @param {typeof import('./context.js').default} makeContext
 * @param {typeof import('./realm.js').default} sealRealm
 * @param {typeof import('./text.js').default} makeTextCodecs
 */
export default function drive(host, makeContext, sealRealm, makeTextCodecs) {
  const ISSUE = 0 // An effect's fields and its input, as JSON. Answers its ID, or a refusal.
  const FINISH = 1 // The output as JSON. Answers 0, or a refusal.
  const FAIL = 2 // The exception's message and stack, and its rejection if any, as JSON.
  const ENTER = 3 // The default export, for a failure that has no better line.
  const GET_SCOPE = 4
  const SET_SCOPE = 5
  const ENCODE = 6 // A string and a Uint8Array with room for it. Answers its length in UTF-8.
  /** @type {Record<number, string>} */
  const refusals = {[-1]: 'has more than 8 MiB as JSON', [-2]: 'is nested more than 128 deep'}

  const {parse, stringify} = JSON
  const {Error, Promise, String} = globalThis
  const {apply} = Reflect
  const {then} = Promise.prototype

  /** @type {Map<number, {resolve: (value: unknown) => void, reject: (error: Error) => void}>} */
  const awaited = new Map()
  /**
   * The JSON behind each error from ctx. An error that the script makes cannot claim a code.
   * @type {WeakMap<object, string>}
   */
  const rejections = new WeakMap()

  /** @param {string} json */
  function errorFrom(json) {
    const {message, ...fields} = parse(json)
    const error = Object.assign(new Error(message), fields)
    if (fields.code === 'budget-exhausted') error.name = 'BudgetExhausted'
    rejections.set(error, json)
    return error
  }

  /** @type {Port['invalid']} */
  const invalid = (message) => errorFrom(stringify({__proto__: null, code: 'invalid-input', message, retryable: false}))

  /**
   * Hands a value to the host.
   * @param {Input} input
   * @param {(json: string) => number} send
   * @param {(message: string) => Error} refuse
   */
  function cross({name, value}, send, refuse) {
    let json
    try {
      json = stringify(value ?? null)
    } catch (cause) {
      throw refuse(`${name} cannot be written as JSON: ${describe(cause)}`)
    }
    if (json === undefined) throw refuse(`${name} cannot be written as JSON: it is a ${typeof value}`)
    const answer = send(json)
    if (answer < 0) throw refuse(`${name} ${refusals[answer]}`)
    return answer
  }

  /** @type {Port['tell']} */
  function tell(fields, input) {
    const head = stringify({__proto__: null, ...fields})
    return input ? cross(input, (json) => host(ISSUE, head, json), invalid) : host(ISSUE, head)
  }

  /** @type {Port['ask']} */
  const ask = (fields, input) => new Promise((resolve, reject) => awaited.set(tell(fields, input), {resolve, reject}))

  let hasScopes = false
  const scope = () => (hasScopes ? host(GET_SCOPE) : 0)

  /** @type {Port['within']} */
  function within(inner, work) {
    const outer = scope()
    hasScopes = true
    host(SET_SCOPE, inner)
    try {
      return work()
    } finally {
      host(SET_SCOPE, outer)
    }
  }

  // The engine carries a scope across await, and this carries it into callbacks.
  Object.assign(Promise.prototype, {
    /**
     * @this {Promise<unknown>}
     * @param {unknown} onValue
     * @param {unknown} onError
     */
    then(onValue, onError) {
      const here = scope()
      /** @param {unknown} callback */
      const scoped = (callback) =>
        here && typeof callback === 'function' ? (/** @type {unknown} */ outcome) => within(here, () => callback(outcome)) : callback
      return apply(then, this, [scoped(onValue), scoped(onError)])
    },
  })

  /** @param {unknown} thrown */
  function describe(thrown) {
    if (thrown instanceof Error) {
      return thrown.name === 'Error' || rejections.has(thrown) ? String(thrown.message) : `${thrown.name}: ${thrown.message}`
    }
    return (typeof thrown === 'object' && stringify(thrown)) || String(thrown)
  }

  /** @param {unknown} thrown */
  function fail(thrown) {
    const exception = {__proto__: null, message: 'the script threw a value that cannot be read', stack: ''}
    let rejection
    try {
      if (thrown instanceof Error) {
        rejection = rejections.get(thrown)
        exception.stack = String(thrown.stack)
      }
      exception.message = describe(thrown) || 'the script threw an error without a message'
    } catch {
      // A getter threw, or the value has a cycle.
    }
    host(FAIL, stringify(exception), rejection)
  }

  const {members, console} = makeContext({tell, ask, invalid, scope, within})
  sealRealm({console, ...makeTextCodecs((text, bytes) => host(ENCODE, text, bytes))})

  return {
    fail,

    /**
     * @param {string} inputJson
     * @param {string} runIdJson
     * @param {string} loadOnlyJson
     */
    async start(inputJson, runIdJson, loadOnlyJson) {
      try {
        const input = parse(inputJson)
        const ctx = {input, runId: parse(runIdJson), ...members}
        const file = 'workflow.js'
        const {default: main} = await import(file)
        host(ENTER, main)
        if (typeof main !== 'function') {
          const found = main === undefined ? 'has no default export' : `exports ${main === null ? 'null' : `a value of type ${typeof main}`}`
          throw new Error(`the script ${found}; write \`export default async function (input, ctx) {…}\``)
        }
        const output = {name: "the script's output", value: parse(loadOnlyJson) ? null : await main(input, ctx)}
        cross(output, (json) => host(FINISH, json), Error)
      } catch (thrown) {
        fail(thrown)
      }
    },

    /**
     * @param {number} id
     * @param {string} json The value, or the rejection.
     * @param {string} [stackJson] For a rejection, where the effect was issued.
     */
    settle(id, json, stackJson) {
      const promise = awaited.get(id)
      awaited.delete(id)
      if (stackJson === undefined) {
        promise?.resolve(parse(json))
        return
      }
      const error = errorFrom(json)
      error.stack = parse(stackJson)
      promise?.reject(error)
    },
  }
}
