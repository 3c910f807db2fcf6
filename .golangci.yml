version: "2"
run:
  build-tags: [testeffects]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, unconvert]
