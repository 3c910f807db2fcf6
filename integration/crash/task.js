// Carries out a task of task.go, and returns its outcome.
export default async ({task, round = 0, seen = {}}, ctx) => {
  const gist = value => /(?:receipt|reply|result)-(\d+)/.exec(JSON.stringify(value))?.[1] ?? ""
  const effect = (kind, label) => ctx.call("test_effect_" + kind, {label})
  const delegate = child => ctx.delegate({
    title: child.ID,
    brief: `${child.ID} task ${JSON.stringify(child)}`,
    output: child.Typed ? {type: "object", required: ["result"]} : undefined,
  })

  const race = async ({Label, Ms = 0, Child}) => {
    const racers = {never: ctx.sleep(ctx.hours(1)), sleep: ctx.sleep(Ms), call: effect("repeatable", Label)}
    if (Child) racers.child = delegate(Child)
    const winner = await Promise.race(Object.entries(racers).map(([name, racer]) => racer.then(() => name, () => name)))
    return effect("unsafe", `${Label}.${winner}`)
  }

  const perform = act => {
    switch (act.Op) {
      case "atomic": return ctx.call("write", {address: "~/memory/calls/" + act.Label, content: act.Label})
      case "child": return delegate(act.Child)
      case "ask": return ctx.ask({question: act.Label})
      case "sleep": return ctx.sleep(act.Ms)
      case "signal": return ctx.waitForEvent({signal: act.Label}, {timeoutMs: act.Ms})
      case "doom": return ctx.waitForEvent({signal: "doom"})
      case "race": return race(act)
      default: return effect(act.Op, act.Label)
    }
  }

  while (round < task.Rounds.length) {
    await Promise.all(task.Rounds[round++].map(async act => {
      seen[act.Label] = await perform(act).then(gist, () => "")
    }))
    if (task.Laps && round < task.Rounds.length) await ctx.continueAsNew({task, round, seen})
  }
  return {result: "result-" + await ctx.now(), seen}
}
