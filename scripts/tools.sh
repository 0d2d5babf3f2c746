#!/usr/bin/env bash
# Links the programs named as arguments into .cache/bin. Each comes from
# KUBEBUILDER_ASSETS or PATH, else conda-forge, else setup-envtest, Debian or its source.
# One that cannot be had is listed in .cache/missing; the status is still 0.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=$PWD/.cache
mkdir -p "$cache/bin"
: >"$cache/missing"

conda_package() {
  case $1 in
    etcd) echo etcd ;;
    kube-apiserver | kube-controller-manager) echo kubernetes-server=1.34 ;;
    kubectl) echo kubernetes-client=1.34 ;;
    kustomize) echo kustomize=5.8 ;;
    helm) echo kubernetes-helm=4.2 ;;
    helm3) echo kubernetes-helm=3.19 ;;
    helmfile) echo helmfile=1.5 ;;
    flux) echo flux=2.8 ;;
    golangci-lint) echo golangci-lint=2.12 ;;
    goreleaser) echo goreleaser=2.11 ;;
    actionlint) echo actionlint=1.7 ;;
    *) return 1 ;;
  esac
}

# adopt links program $1 to the file $2, if that is a release that the tests can use.
adopt() {
  [ -f "$2" ] && [ -x "$2" ] || return 1
  case $1 in
    helm) "$2" version --short 2>/dev/null | grep -q '^v4' || return 1 ;;
    helm3) "$2" version --short 2>/dev/null | grep -q '^v3' || return 1 ;;
    kustomize) "$2" version 2>/dev/null | grep -q 'v5' || return 1 ;;
  esac
  ln -sf "$2" "$cache/bin/$1"
}

from_conda() {
  local package prefix program=${1/#helm3/helm}
  package=$(conda_package "$1") && command -v micromamba >/dev/null || return 1
  prefix=$cache/conda/${package/=/-}
  if [ ! -x "$prefix/bin/$program" ]; then
    echo "getting $package from conda-forge" >&2
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2 || return 1
  fi
  adopt "$1" "$prefix/bin/$program"
}

from_envtest() {
  local assets
  case $1 in etcd | kube-apiserver | kubectl) ;; *) return 1 ;; esac
  echo "getting $1 with setup-envtest" >&2
  assets=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use 1.34.x --bin-dir "$cache/envtest" -p path) || return 1
  adopt "$1" "$assets/$1"
}

# Debian's package is only unpacked: installing it would start a server.
from_debian() {
  local folder=$cache/debian package
  case $1 in prometheus | promtool | victoria-metrics) ;; *) return 1 ;; esac
  command -v apt-get >/dev/null || return 1
  adopt "$1" "$folder/usr/bin/$1" && return
  mkdir -p "$folder"
  for package in "$1" "${1/promtool/prometheus}"; do
    if (cd "$folder" && apt-get download -qq "$package" 2>/dev/null && dpkg-deb -x "$package"_*.deb . && rm "$package"_*.deb); then
      adopt "$1" "$folder/usr/bin/$1" && return
    fi
  done
  return 1
}

for tool in "$@"; do
  adopt "$tool" "${KUBEBUILDER_ASSETS:-/nonexistent}/$tool" ||
    [ -x "$cache/bin/$tool" ] ||
    adopt "$tool" "$(command -v "$tool" || true)" ||
    from_conda "$tool" ||
    from_envtest "$tool" ||
    from_debian "$tool" ||
    scripts/build-tool.sh "$tool" "$cache/bin/$tool" ||
    echo "$tool" >>"$cache/missing"
done
