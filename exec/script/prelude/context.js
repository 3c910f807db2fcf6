// The members of ctx. Each checks its arguments and turns them into an effect. One that returns
// a promise rejects it for a bad argument, and the others throw.

/** @param {import('./driver.js').Port} port */
export default function makeContext({tell, ask, invalid, scope, within}) {
  const MAX_LABEL = 4096
  const MAX_LOG_MESSAGE = 65_536
  const MAX_MS = 100 * 365 * 24 * 3_600_000
  const LEVELS = ['debug', 'info', 'warn', 'error']

  /**
   * @param {string} name
   * @param {string} wanted
   * @param {unknown} value
   */
  function mustBe(name, wanted, value) {
    let found = `a ${typeof value}`
    if (value === null || value === undefined || typeof value === 'number') found = String(value)
    else if (value === '') found = 'an empty string'
    else if (value instanceof Promise) found = 'a promise'
    else if (typeof value === 'object') found = Array.isArray(value) ? 'an array' : 'an object'
    return invalid(`${name} must be ${wanted}, not ${found}`)
  }

  /** @type {(name: string, value: unknown) => Record<string, unknown>} */
  function object(name, value) {
    if (typeof value !== 'object' || value === null || Array.isArray(value) || value instanceof Promise) {
      throw mustBe(name, 'an object', value)
    }
    return /** @type {Record<string, unknown>} */ (value)
  }

  /** @type {(name: string, value: unknown) => import('./driver.js').Input} */
  const objectInput = (name, value) => ({name, value: object(name, value)})

  /** @type {(name: string, value: unknown) => string} */
  function text(name, value) {
    if (typeof value !== 'string') throw mustBe(name, 'a string', value)
    if (value.length > MAX_LABEL) throw invalid(`${name} has ${value.length} characters, and the limit is ${MAX_LABEL}`)
    return value
  }

  /** @type {(name: string, value: unknown) => string} */
  function nonBlank(name, value) {
    const checked = text(name, value)
    if (checked.trim() === '') throw invalid(`${name} must not be blank`)
    return checked
  }

  /** @type {(name: string, value: unknown) => number} */
  function number(name, value) {
    if (typeof value !== 'number' || !Number.isFinite(value)) throw mustBe(name, 'a finite number', value)
    return value
  }

  /** @type {(name: string, value: unknown) => number} */
  function duration(name, value) {
    const ms = number(name, value)
    if (ms > MAX_MS) throw invalid(`${name} is more than 100 years`)
    return Math.max(0, Math.ceil(ms)) // A moment that has passed is no reason to fail.
  }

  /**
   * Calls every function, even if one before it throws.
   * @param {string} name
   * @param {unknown} functions
   */
  function startAll(name, functions) {
    if (!Array.isArray(functions)) throw mustBe(`${name}: the argument`, 'an array of functions', functions)
    const list = [...functions]
    list.forEach((item, index) => {
      if (typeof item !== 'function') throw mustBe(`${name}: item ${index}`, 'a function, such as () => ctx.call(…)', item)
    })
    return list.map((start) => rejecting(start)())
  }

  /**
   * Turns what a function throws into a rejection.
   * @template {unknown[]} A
   * @param {(...args: A) => unknown} member
   * @returns {(...args: A) => Promise<unknown>}
   */
  function rejecting(member) {
    return (...args) => {
      try {
        return Promise.resolve(member(...args))
      } catch (error) {
        return Promise.reject(error)
      }
    }
  }

  /** @type {Map<string, number>} */
  const stepNumbers = new Map()
  /** @type {{stepId?: string, label?: string}[]} */
  const steps = [{}]

  /** @param {string} label */
  function stepNumber(label) {
    const found = stepNumbers.get(label) ?? steps.push({stepId: `step-${steps.length}`, label}) - 1
    stepNumbers.set(label, found)
    return found
  }

  const delegate = rejecting((spec) => ask({kind: 'delegate', ...steps[scope()]}, objectInput('ctx.delegate: the spec', spec)))

  /** @param {unknown} value */
  function show(value) {
    if (typeof value !== 'object' || value instanceof Error) return String(value)
    try {
      return String(JSON.stringify(value))
    } catch {
      return '[object]'
    }
  }

  /** @type {(level?: unknown, message?: unknown, data?: unknown) => void} */
  function log(level, message, data) {
    const isLevel = typeof level === 'string' && LEVELS.includes(level)
    if (message === undefined) throw invalid('ctx.log: the message is missing; write ctx.log(level, message, data?)')
    const whole = show(message)
    tell(
      {kind: 'log', level: isLevel ? level : 'info', message: whole.length > MAX_LOG_MESSAGE ? `${whole.slice(0, MAX_LOG_MESSAGE)}…` : whole},
      data === undefined ? undefined : {name: 'ctx.log: the data', value: data},
    )
  }

  const members = {
    call: rejecting((tool, input, options) => {
      const {description} = object('ctx.call: the options', options ?? {})
      const fields = {
        kind: 'call',
        tool: nonBlank('ctx.call: the tool', text('ctx.call: the tool', tool).replace(/^functions\./, '')),
        description: text('ctx.call: the description', description ?? ''),
      }
      return ask(fields, {name: 'ctx.call: the input', value: input ?? {}})
    }),

    delegate,
    agent: delegate,

    parallel: rejecting((functions) => Promise.all(startAll('ctx.parallel', functions))),
    parallelSettled: rejecting((functions) => Promise.allSettled(startAll('ctx.parallelSettled', functions))),

    sleep: rejecting((ms) => ask({kind: 'sleep', ms: duration('ctx.sleep: the time', ms)})),
    minutes: (/** @type {unknown} */ count) => number('ctx.minutes: the argument', count) * 60_000,
    hours: (/** @type {unknown} */ count) => number('ctx.hours: the argument', count) * 3_600_000,

    waitForEvent: rejecting((match, options) => {
      const {timeoutMs, label} = object('ctx.waitForEvent: the options', options ?? {})
      const fields = {
        kind: 'wait',
        // To the host 0 means no timeout.
        ms: timeoutMs === undefined || timeoutMs === null ? 0 : Math.max(1, duration('ctx.waitForEvent: timeoutMs', timeoutMs)),
        label: text('ctx.waitForEvent: the label', label ?? ''),
      }
      return ask(fields, objectInput('ctx.waitForEvent: the match', match ?? {}))
    }),

    continueAsNew: rejecting((state) => ask({kind: 'continue'}, {name: 'ctx.continueAsNew: the state', value: state})),
    now: () => ask({kind: 'now'}),
    budget: () => ask({kind: 'budget'}),
    ask: rejecting((spec) => ask({kind: 'ask'}, objectInput('ctx.ask: the spec', spec))),

    /** @type {(label: unknown, work: unknown) => Promise<unknown>} */
    step: async (label, work) => {
      const name = nonBlank('ctx.step: the label', label)
      if (typeof work !== 'function') throw mustBe('ctx.step: the second argument', 'a function', work)
      const step = stepNumber(name)
      tell({kind: 'step', ...steps[step], phase: 'start'})
      let ok = false
      try {
        const value = await within(step, () => work())
        ok = true
        return value
      } finally {
        tell({kind: 'step', ...steps[step], phase: 'end', ok})
      }
    },

    /** @param {unknown} plan */
    plan(plan) {
      const {title, steps} = object('ctx.plan: the plan', plan)
      text('ctx.plan: the title', title ?? '')
      if (!Array.isArray(steps)) throw mustBe('ctx.plan: steps', 'an array', steps)
      for (const [index, step] of steps.entries()) {
        if (typeof step === 'string') text(`ctx.plan: step ${index}`, step)
        else if (typeof step !== 'object' || step === null) throw mustBe(`ctx.plan: step ${index}`, 'a string or an object', step)
      }
      tell({kind: 'plan'}, {name: 'ctx.plan: the plan', value: plan})
    },

    log,

    /** @param {unknown} report */
    progress(report) {
      const {fraction, label} = object('ctx.progress: the argument', report ?? {})
      const isKnown = fraction !== undefined && fraction !== null && !Number.isNaN(fraction) // 0 of 0 is not known.
      tell({
        kind: 'progress',
        fraction: isKnown ? Math.min(1, Math.max(0, number('ctx.progress: the fraction', fraction))) : undefined,
        label: text('ctx.progress: the label', label ?? ''),
      })
    },
  }

  /** @type {Record<string, (...values: unknown[]) => void>} */
  const console = {}
  for (const level of ['log', ...LEVELS]) console[level] = (...values) => log(level, values.map(show).join(' '))

  return {members, console}
}
