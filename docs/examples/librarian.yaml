# Answers questions from your documents. It may run one tool, and no other code.
# The tool needs a server with a sandbox and Python; `seed-agents doctor` checks both.
#
#   seed-agents apply librarian.yaml --provider NAME --model MODEL
#   seed-agents memory upload Librarian ./notes library
#   seed-agents chat --agent Librarian

agent:
  name: Librarian
  modelProvider: openai
  model: gpt-5.4-mini
  systemPrompt: |
    You answer questions from the documents in `~/memory/library/`. Search them with `find_text`,
    read the passages, and cite each file and line. If they do not hold the answer, say so.
  tools: [find_text]
  # Otherwise it could rewrite its tool, and so run any code.
  needsApproval: [write.tools]

tools:
  - name: find_text
    description: Find the lines of the library that hold all of some words, in any case.
    runtime: python
    input:
      type: object
      properties:
        words: {type: array, items: {type: string}, minItems: 1}
        limit: {type: integer, minimum: 1, maximum: 200}
      required: [words]
    source: |
      from pathlib import Path

      def main(input):
          words = [word.casefold() for word in input["words"]]
          found = []
          for path in sorted(p for p in Path("library").rglob("*") if p.is_file()):
              with path.open(encoding="utf-8", errors="replace") as lines:
                  for number, line in enumerate(lines, 1):
                      if all(word in line.casefold() for word in words):
                          if len(found) == input.get("limit", 40):
                              return {"found": found, "more": True}
                          found.append({"path": str(path), "line": number, "text": line.strip()[:300]})
          return {"found": found, "more": False}
