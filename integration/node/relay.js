// The "client" that the MCP conformance suite starts. It hands the scenario's URL to
// the test, which drives the real server, and exits when that is done.
const [test, scenario] = process.argv.slice(2)
process.exit((await fetch(test, {method: 'POST', body: scenario})).ok ? 0 : 1)

export {}
