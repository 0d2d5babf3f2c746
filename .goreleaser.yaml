version: 2
project_name: vpagen

builds:
- &build
  id: vpagen
  main: ./cmd/vpagen
  binary: vpagen
  env: [CGO_ENABLED=0]
  goos: [linux, darwin]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags: ["-s -w -X github.com/vpagen/vpagen/internal/version.release=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"
- <<: *build
  id: vpactl
  main: ./cmd/vpactl
  binary: vpactl

# One archive for each platform, with both programs, the manual and the examples.
archives:
- formats: [tar.gz]
  files: [README*, CHANGELOG*, CONTRIBUTING*, docs, deploy*, examples]

checksum:
  name_template: checksums.txt

changelog:
  sort: asc

# Named, so that a clone with no remote can check this file and build a snapshot.
release:
  github:
    owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "vpagen" }}'
    name: vpagen
