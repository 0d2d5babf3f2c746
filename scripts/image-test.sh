#!/usr/bin/env bash
# Builds the images and runs them as their hosts do. ENGINE is buildah or docker.
set -euo pipefail
cd "$(dirname "$0")/.."

engine=${ENGINE:-$(command -v buildah >/dev/null && echo buildah || echo docker)}
version=v0.0.0-image-test
size_limit=30000000
function_image=localhost/vpagen:image-test
vpactl_image=localhost/vpactl:image-test
argocd_image=localhost/vpagen-argocd:image-test

fail() {
  echo "error: $*" >&2
  exit 1
}

docker_prepare() { :; }
docker_build() { docker build "$@"; }
docker_run() { docker run --rm --interactive --network none ${1:+--user "$1"} "${@:2}"; }
docker_shell() { docker run --rm --network none --volume "$PWD/examples:/examples:ro" --entrypoint sh "$1" -c "$2"; }
docker_user() { docker image inspect --format '{{.Config.User}}' "$1"; }
docker_size() {
  local container
  container=$(docker create "$1")
  docker export "$container" | wc -c
  docker rm "$container" >/dev/null
}

# buildah needs no daemon and no registry: the builder is this machine's sh, with its Go and Go's caches mounted.
builder=localhost/vpagen-builder:image-test
tools=localhost/vpagen-tools:image-test
export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot}

# copy_program copies the program $2 into container $1 as $3, with its libraries.
copy_program() {
  local file
  buildah copy --quiet "$1" "$(realpath "$2")" "$3"
  for file in $(ldd "$2" 2>/dev/null | grep -o '/[^ ]*'); do
    buildah copy --quiet "$1" "$(realpath "$file")" "$file"
  done
}

buildah_prepare() {
  local container
  go mod download
  scripts/tools.sh helm
  container=$(buildah from scratch)
  copy_program "$container" /bin/sh /bin/sh
  copy_program "$container" .cache/bin/helm /usr/bin/helm
  copy_program "$container" "$(command -v git)" /usr/bin/git
  mkdir -m 1777 "$(buildah mount "$container")/tmp"
  buildah config --env PATH=/usr/local/bin:/usr/bin:/bin "$container"
  buildah commit --quiet --rm "$container" "$tools" >/dev/null

  container=$(buildah from scratch)
  copy_program "$container" /bin/sh /bin/sh
  buildah copy --quiet "$container" "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" /etc/ssl/certs/ca-certificates.crt
  buildah config --env PATH=/go/root/bin --env GOROOT=/go/root --env GOMODCACHE=/go/modules --env GOCACHE=/go/cache \
    --env GOTMPDIR=/go --env GOPROXY=off "$container"
  buildah commit --quiet --rm "$container" "$builder" >/dev/null
}

buildah_build() {
  buildah bud --quiet --pull-never --platform "linux/$(go env GOARCH)" --build-arg "BUILDER=$builder" --build-arg "TOOLS=$tools" \
    --volume "$(go env GOROOT):/go/root:ro" --volume "$(go env GOMODCACHE):/go/modules" --volume "$(go env GOCACHE):/go/cache" "$@"
}

buildah_run() {
  local container entrypoint status=0
  entrypoint=$(buildah inspect --type image --format '{{index .OCIv1.Config.Entrypoint 0}}' "$2")
  container=$(buildah from --pull-never "$2")
  buildah run ${1:+--user "$1"} "$container" -- "$entrypoint" "${@:3}" || status=$?
  buildah rm "$container" >/dev/null
  return $status
}

buildah_shell() {
  local container status=0
  container=$(buildah from --pull-never "$1")
  buildah run --volume "$PWD/examples:/examples:ro" "$container" -- sh -c "$2" || status=$?
  buildah rm "$container" >/dev/null
  return $status
}

buildah_user() { buildah inspect --type image --format '{{.OCIv1.Config.User}}' "$1"; }

buildah_size() {
  local archive
  archive=$(mktemp -d)/image.tar
  buildah push --quiet "$1" "docker-archive:$archive" && wc -c <"$archive"
  rm -r "$(dirname "$archive")"
}

resource_list() {
  cat <<EOF
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    annotations: {vpagen.dev/profile: $1}
EOF
}

case $engine in buildah | docker) ;; *) fail "ENGINE is $engine; use buildah or docker" ;; esac
command -v "$engine" >/dev/null || fail "$engine is not installed; install buildah or Docker"
"${engine}_prepare"
"${engine}_build" --build-arg VERSION=$version --tag $function_image .
"${engine}_build" --build-arg VERSION=$version --tag $vpactl_image --target vpactl .
"${engine}_build" --build-arg VERSION=$version --tag $argocd_image --target argocd .

# The image's own user, then that of kustomize and kpt, then Argo CD's.
for user in '' nobody 999; do
  output=$(resource_list observe | "${engine}_run" "$user" $function_image)
  grep -q 'name: web-deployment' <<<"$output" || fail "as user '$user', the function rendered no VPA: $output"
done
if output=$(resource_list unknown | "${engine}_run" nobody $function_image 2>/dev/null) || ! grep -q 'severity: error' <<<"$output"; then
  fail "an unknown profile must fail the function, with a result: $output"
fi
output=$("${engine}_shell" $argocd_image 'git --version && cd /examples/helm/chart && ARGOCD_APP_NAME=shop vpagen argocd')
grep -q 'kind: Deployment' <<<"$output" || fail "the sidecar's image built no chart: $output"

for image in $function_image $vpactl_image; do
  program=$(basename "${image%:*}")
  [ "$("${engine}_run" '' "$image" version </dev/null)" = "$program $version" ] || fail "$image does not say that it is $program $version"
  [[ $("${engine}_user" "$image") =~ ^[1-9][0-9]*: ]] || fail "$image must run as a numeric user other than root"
  size=$("${engine}_size" "$image")
  echo "$program: $size bytes, uncompressed"
  [ "$program" != vpagen ] || [ "$size" -lt $size_limit ] || fail "the function's image must stay under $size_limit bytes"
done
echo "the images work, with $engine"
