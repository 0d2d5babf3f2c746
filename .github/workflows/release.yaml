name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  archives:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # for the changelog
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - uses: goreleaser/goreleaser-action@v6
      with:
        version: "~> v2"
        args: release --clean
      env:
        GITHUB_TOKEN: ${{ github.token }}

  # Runs once the repository's settings name a registry; see docs/releasing.md.
  images:
    needs: ci
    if: vars.REGISTRY != ''
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        include:
        - {target: vpagen, image: vpagen}
        - {target: vpactl, image: vpactl}
        - {target: argocd, image: vpagen-argocd}
    steps:
    - uses: actions/checkout@v4
    - uses: docker/setup-qemu-action@v3 # the target argocd installs packages
    - uses: docker/setup-buildx-action@v3
    - uses: docker/login-action@v3
      with:
        registry: ${{ vars.REGISTRY }}
        username: ${{ secrets.REGISTRY_USER || github.actor }}
        password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
    - uses: docker/build-push-action@v6
      with:
        context: .
        target: ${{ matrix.target }}
        platforms: linux/amd64,linux/arm64
        build-args: VERSION=${{ github.ref_name }}
        tags: ${{ vars.REGISTRY }}/${{ github.repository_owner }}/${{ matrix.image }}:${{ github.ref_name }}
        push: true
