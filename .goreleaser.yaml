# goreleaser release --snapshot --clean writes the archives to dist/.
version: 2
project_name: perflab

before:
  hooks:
    - sh -c 'mkdir -p .release && go build -o .release/perflab . && .release/perflab man > .release/perflab.1'
    - sh -c 'for shell in bash zsh fish powershell; do .release/perflab completion $shell > .release/completion.$shell; done'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X perflab/ui/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - LICENSE
      - CHANGELOG.md
      - docs/*
      - {src: .release/perflab.1, dst: man/perflab.1}
      - {src: .release/completion.bash, dst: completions/perflab.bash}
      - {src: .release/completion.zsh, dst: completions/_perflab}
      - {src: .release/completion.fish, dst: completions/perflab.fish}
      - {src: .release/completion.powershell, dst: completions/perflab.ps1}

release:
  disable: true

changelog:
  disable: true
