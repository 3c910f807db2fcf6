version: "2"
run:
  build-tags: [testeffects]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, unconvert]
  exclusions:
    rules:
      # These test helpers close the body before they return.
      - {linters: [bodyclose], path: ^integration/, source: '\b(roundTrip|postBytes)\('}
      # These return a refusal that they have already checked.
      - {linters: [errcheck], path: ^integration/, source: '\b(refuse|wantRefusal)\('}
issues:
  max-same-issues: 0
