#!/usr/bin/env bash
# Gets what the tests need, runs them all, and names what it had to skip. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

tests_of() {
  case $1 in
    etcd | kube-apiserver) echo 'every test with a cluster' ;;
    kube-controller-manager) echo "the checks' proofs, and garbage collection" ;;
    kubectl) echo 'the scripts with a cluster' ;;
    kustomize | helm | helm3) echo 'that host, and whole repositories' ;;
    flux) echo 'whole repositories' ;;
    helmfile) echo 'that host, and the scripts of rightsize' ;;
    kpt) echo 'that host' ;;
    chromium) echo "the report's page in a browser" ;;
    promtool) echo 'the alerts, and evidence from Prometheus' ;;
    prometheus | victoria-metrics) echo 'evidence from that server' ;;
    cc) echo 'the race detector' ;;
  esac
}

announce_skipped() {
  [ -s .cache/skipped ] || return 0
  echo
  echo 'SKIPPED, for want of a program on PATH:'
  while read -r tool; do
    printf '  %-24s %s\n' "$tool" "$(tests_of "$tool")"
  done <.cache/skipped
}

scripts/tools.sh etcd kube-apiserver kube-controller-manager kubectl kustomize helm helm3 helmfile flux kpt chromium \
  prometheus promtool victoria-metrics
cp .cache/missing .cache/skipped
race=-race
if [ "$(go env CGO_ENABLED)" != 1 ]; then
  race=-race=false
  echo cc >>.cache/skipped
fi
trap 'announce_skipped >&2' EXIT
if [ -s .cache/skipped ] && [ "${CI:-}" = true ]; then
  echo 'error: CI may skip nothing' >&2
  exit 1
fi
if grep -qxE 'etcd|kube-apiserver' .cache/skipped; then
  # An example cannot skip itself.
  set -- -skip ExampleApplier_Apply "$@"
fi

# The race detector is for the packages whose goroutines share state. Elsewhere it only costs time.
concurrent='/(applier|applier/watch|fn|fn/krm|internal/checks|internal/kube/manifest|internal/source/.*)$'
packages=$(go list ./...)
# shellcheck disable=SC2046 # one word for each package
go test -count=1 -timeout 30m "$race" "$@" $(grep -E "$concurrent" <<<"$packages")
# shellcheck disable=SC2046
go test -count=1 -timeout 30m "$@" $(grep -vE "$concurrent" <<<"$packages")
go test -C e2e/flux -count=1 -timeout 30m "$@" ./...
