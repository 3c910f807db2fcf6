package main

import (
	"regexp"
	"strings"
)

// A rule explains the differences whose lines match one of its patterns.
type rule struct {
	// reason is the first cell of a row in docs/compatibility.md.
	reason  string
	pattern *regexp.Regexp
}

func because(reason string, patterns ...string) rule {
	return rule{reason, regexp.MustCompile(strings.Join(patterns, "|"))}
}

// known holds where this server, as the candidate, departs from the reference
// server of 2026-08-21 as the baseline.
var known = []rule{
	// What later versions of the protocol changed.
	because("Later fields",
		`\.(contextWindow|publicChat|sessionCount|protocol|minClientProtocol|thoroughness|meta\.turn|meta\.reasoningLevel): absent ->`,
		`(agent|session|value|agents\.\d+|sessions\.\d+)\.activity: absent ->`, `value\.session: absent ->`,
		`event\.meta: absent -> \{"model"`, `headers\.(X-Agents-Protocol|Access-Control-Expose-Headers): absent ->`,
		`spawns\.length: 0 -> 1`, `\.output\.delegation: absent ->`,
		`UpdateSession with thoroughness: status: 400 -> 200`, `^paging: GetSession (last 2|before 3): body\.(events|hasMoreBefore)`),
	because("Later actions and routes",
		`: (GetSessionEvent|ListAgentMemoryDir|SetAgentPublicChat) [^:]*: status: 400 -> 200`, `^routes: \w+ /hm/api/.*: status: 404 -> 20`,
		`with a blob in the envelope: status: 401 -> 200`),
	because("Sessions in `GetAgent`", `Agent at protocol (2|3|99)\b.*body\.sessions: .* -> absent`, `lists of 51: : 51 -> 50`),
	because("Large events", `GetSession (64 KiB|with a large event): body\.events\.0\.(truncated|event\.content|event\.rawMarkdown):`),
	because("Clock window", `^envelopes: 2 minutes old`),
	because("Frames on an account's key",
		`^hints: .* to the (owner|member): frames\.(sessions \w+|event \d+): .* -> absent$`, `frames\.hint session-updated: absent ->`),

	// Stricter here.
	because("Local server", `from a web page: status: 200 -> 403`),
	because("Replayed envelopes", `a write sent again has one effect: : false -> true`),
	because("Capabilities", `(dated tomorrow|for one path): status: 200 -> 401`),
	because("Uploads", `by another writer: status: 200 -> 404`),
	because("Lost access", `^hints: DeleteAgent .*frames\.error: absent ->`),
	because("Fields of the wrong type",
		`(blank|long|null|numeric|without) agentId: status: 404 -> 400`, `(without an id|of an unknown kind): status: 404 -> 400`,
		`(null|numeric|without) name: status: 200 -> 400`, `without an offset: status: 409 -> 400`, `(without a target|under a file): status: 500 -> 400`,
		`(fractional limit|limit as text|null limit|of an unknown status|read no input): status: 200 -> 400`),
	because("Trigger rules", `CreateAgentTrigger half an account: status: 200 -> 400`),

	// More lenient here.
	because("Triggers", `CreateAgentTrigger a short time: status: 400 -> 200`),
	because("Harmless input",
		`CreateSession (blank|empty) title: status: 400 -> 200`, `with an empty URL: status: 400 -> 200`, `GetAgent padded id: status: 404 -> 200`,
		`^definitions: (CreateAgent|stored) tools:`, `a broken id: status: 400 -> 404`),
	because("Byte-order mark", `with a byte-order mark`, `^attachments: .*body\.output\.content: "one`),

	// Otherwise different.
	because("`stateDir`", `\.stateDir: .* -> "~/memory"$`),
	because("More about triggers",
		`^(triggers|firings): .*\.(cid|firings|firedCount|lastMatch|config): absent ->`, `^triggers: .*\.daysOfWeek\.\d: `, `a plain thread: body\.trigger\.continuation:`,
		`^firings: .*\.(activitySummary|title|event\.rawMarkdown): "`),
	because("Prompts", `stored prompt with (CRLF|a repeated id): `),
	because("Messages with blocks", `with blocks and an id: body\.events\.0\.event\.content:`),
	because("`InvokeSessionTool`",
		`^verbs: (GetSession|ListRuns) after a write: body\.(events\.\d\.event\.meta: absent|runs\.length: 0 -> 1)`, `read thread:: body\.output\.threads\.`),
	because("Tool results",
		`\.output\.(summary|type|updatedAt|fromSeq|toSeq|lastSeq|toolPolicy|output): absent ->`, `read a thread: body\.output\.title:`, `read ~/self: body\.output\.memory\.topLevel`),
	because("A turn without a reply",
		`\.usage: \{"cacheRead":0,"cacheWrite":0,"input":0,"output":0,"total":0\} -> absent`,
		`^frames: (live refused|a stopped turn): (order|frames\.sessions (done|thinking)):`),
	because("A run's `usage`",
		`^(delegation|plans|scripts|signals): .*\.usage\.(input: 10 -> [2-5]0|output: 5 -> [12][05]|total: 15 -> (30|45|60|75)|children: absent -> .*)$`,
		`\.costUsd: absent ->`),
	because("More about runs",
		`GetRun [^:]*: body\.(budget|output): absent ->`, `read ~/self: body\.output\.budget: absent ->`,
		`^(delegation|plans|scripts|signals): .*(\.(config|value\.childRunCount|parentToolCallId|runId|answerWith|ownerRunId|settledAt|error\.(line|stack|tool|callSeq)): absent ->|event\.meta: absent -> \{\}$)`),
	because("Journals", `\.entry\.key: "(sleep|wait)\|.* -> absent$`, `\.entry\.input\.(brief: absent ->|input: .* -> absent$)`),
	because("Run trees",
		`children of detached: sessions\.0\.events\.0\.event\.rawMarkdown: .* -> absent$`, `ListRuns continuing: body\.runs\.0\.childRunCount: 2 -> 1`,
		`log of sleeping: events\.length: 3 -> 4`),
	because("File names", `^downloads: .*download-\d+\.txt" -> "downloads/download\.txt"`, `UploadSessionAttachment long name: body\.attachment\.name:`),
	because("`hasSecrets`", `with another reference: body\.provider\.hasSecrets: true -> false`),
	because("An unreachable provider", `ListProviderModels unreachable: status: 500 -> 502`),
	because("Additions",
		`^routes: .*body\.(storage|feed): absent ->`, `^paging: ListRuns .*body\.nextCursor: absent ->`,
		`^subscriptions: [^:]*: key: absent ->`, `AcceptAgentInvite to the member: frames\.hint agent-collaborators-changed: absent ->`),
	because("Refusals outside the protocol", `POST /agents/ws: status: 400 -> 404`, `^envelopes: a list, in words:`),
	because("Later callables", `call an unknown tool: body\.output\.tools\.`, `read ~/self: body\.output\.grants\.(callableTools\.|mcpServers: absent ->)`),
}

func knownReason(d difference) string {
	line := d.String()
	for _, rule := range known {
		if rule.pattern.MatchString(line) {
			return rule.reason
		}
	}
	return ""
}
