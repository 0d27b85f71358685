version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - lll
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
    lll:
      line-length: 120
    testifylint:
      disable: [require-error, go-require]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These names are those of UpCloud's SDK.
      - path: internal/cloud/upcloud/sdk/
        text: "var-naming|ST1003"
      # A struct tag, a checksum and a link cannot be wrapped.
      - linters: [lll]
        source: '`json:"|[0-9a-f]{64}|^\s*// https://'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
