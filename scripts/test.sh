#!/usr/bin/env bash
# Gets what the tests need and runs them all. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/tools.sh etcd kube-apiserver kube-controller-manager kubectl kustomize helm helm3 flux kpt chromium promtool
missing=$(tr '\n' ' ' <.cache/missing)

announce_missing() {
  [ -n "$missing" ] || return 0
  {
    echo '################################################################'
    echo "# NOT INSTALLED: $missing"
    echo '# Their tests do not run. Put them on PATH and run this again.'
    echo '################################################################'
  } >&2
}

announce_missing
if [ -n "$missing" ] && [ "${CI:-}" = true ] || grep -qxE 'etcd|kube-apiserver' .cache/missing; then
  echo 'error: the tests cannot do without these here' >&2
  exit 1
fi

# The race detector is for the packages whose goroutines share state. Elsewhere it only costs time.
concurrent='/(applier|applier/watch|fn|fn/krm|internal/kube/manifest|internal/source/.*)$'
packages=$(go list ./...)
# shellcheck disable=SC2046 # one word for each package
go test -count=1 -timeout 30m -race "$@" $(grep -E "$concurrent" <<<"$packages")
# shellcheck disable=SC2046
go test -count=1 -timeout 30m "$@" $(grep -vE "$concurrent" <<<"$packages")
go test -C e2e/flux -count=1 -timeout 30m "$@" ./...
announce_missing
