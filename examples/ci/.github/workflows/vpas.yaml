# A pull request gets the findings and a diff against the cluster. A push to main applies.
name: VPAs
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
defaults:
  run:
    shell: bash # which stops at the first command that fails
env:
  MANIFESTS: apps
  INVENTORY: shop
  NAMESPACE: shop

jobs:
  check:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # the upload needs this in a private repository
      security-events: write
    steps:
    - uses: actions/checkout@v4
    - uses: ./.github/actions/install-vpagen
    - name: Check
      run: vpagen check --format sarif "$MANIFESTS" >vpagen.sarif
    - name: Show the findings on their lines
      if: ${{ !cancelled() && hashFiles('vpagen.sarif') != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: vpagen.sarif

  diff:
    needs: check
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v4
    - uses: ./.github/actions/install-vpagen
      with:
        kubeconfig: ${{ secrets.READ_ONLY_KUBECONFIG }}
    - name: Diff
      run: |
        vpagen render "$MANIFESTS" -o rendered.yaml
        # Status 1 means that there are changes, and 2 that the diff could not run.
        vpactl diff -f rendered.yaml --inventory "$INVENTORY" -n "$NAMESPACE" >vpas.diff || [ $? = 1 ]
        printf '%s\n' '~~~diff' "$(cat vpas.diff)" '~~~' | tee -a "$GITHUB_STEP_SUMMARY"

  apply:
    needs: check
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    environment: production
    concurrency: vpas
    steps:
    # Runs can get here in any order, or be run again. Each applies what is newest now, so that none prunes by an older commit.
    - uses: actions/checkout@v4
      with:
        ref: main
    - uses: ./.github/actions/install-vpagen
      with:
        kubeconfig: ${{ secrets.KUBECONFIG }}
    - name: Apply
      run: |
        vpagen render "$MANIFESTS" -o rendered.yaml
        vpactl apply -f rendered.yaml --inventory "$INVENTORY" -n "$NAMESPACE" --max-prune 10
