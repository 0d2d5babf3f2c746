#!/usr/bin/env bash
# Builds the program $1 from source, into the file $2. It fails for a program that Go cannot build.
set -euo pipefail
tool=$1 output=$2
kubernetes=1.34.3

case $tool in
  etcd) package=go.etcd.io/etcd/server/v3@v3.6.4 ;;
  kube-apiserver | kube-controller-manager | kubectl) package=k8s.io/kubernetes/cmd/$tool@v$kubernetes ;;
  kustomize) package=sigs.k8s.io/kustomize/kustomize/v5@v5.8.1 ;;
  helm) package=helm.sh/helm/v4/cmd/helm@v4.2.4 ;;
  helm3) package=helm.sh/helm/v3/cmd/helm@v3.19.5 ;;
  golangci-lint) package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2 ;;
  goreleaser) package=github.com/goreleaser/goreleaser/v2@v2.11.2 ;;
  actionlint) package=github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
  *) exit 1 ;;
esac

echo "building $package; this can take minutes" >&2
# go install refuses a module with replace directives, so a throwaway module requires it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
go mod init tool 2>/dev/null
stamp=
if [[ $package == k8s.io/kubernetes/* ]]; then
  # Kubernetes takes its libraries from its own tree. Each is also published, as v0 of the same release.
  go_mod=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$kubernetes")
  sed -n 's/ => \.\/staging.*//p' "$go_mod" | while read -r library; do
    go mod edit -replace "$library=$library@v0.${kubernetes#1.}"
  done
  stamp="-X k8s.io/component-base/version.gitVersion=v$kubernetes"
fi
go get "$package" 2>&1 | sed -E '/^go: (added|downloading) /d' >&2
CGO_ENABLED=0 go build -ldflags "$stamp" -o "$output" "${package%@*}"
