version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - noctx
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    testifylint:
      disable: [require-error, go-require]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These names are those of UpCloud's SDK.
      - path: internal/cloud/upcloud/sdk/
        text: "var-naming|ST1003"
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
