version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - errorlint
  - gocritic
  - gocyclo
  - intrange
  - lll
  - misspell
  - modernize
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  settings:
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    errcheck:
      # Closing what was only read cannot lose anything.
      exclude-functions: ["(*os.File).Close", "(io.ReadCloser).Close"]
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/vpagen/vpagen)]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
