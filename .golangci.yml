version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 40
    gosec:
      excludes:
        - G115 # integer conversions: wire formats are full of bounded ones
        - G304 # reading the files that a user names is the job; engine/guard decides which
  exclusions:
    rules:
      - path: _test\.go # tests dial their own servers, skip certificate checks and seed their random numbers
        linters: [gosec]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
