# Keeps one branch and one pull request for each team, with the requests that the VPAs ask for.
name: Rightsize
on:
  schedule:
  - cron: 17 6 * * 1
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: rightsize
defaults:
  run:
    shell: bash # which stops at the first command that fails
env:
  MANIFESTS: apps
  NAMESPACE: shop
  VPAS: vpas.yaml # if you commit them

jobs:
  propose:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        team: [shop, payments] # the values of the label team, on workloads or Namespaces
    env:
      TEAM: ${{ matrix.team }}
      BRANCH: rightsize-${{ matrix.team }}
    steps:
    - uses: actions/checkout@v4
      with:
        ref: main
    - uses: ./.github/actions/install-vpagen
      with:
        kubeconfig: ${{ secrets.READ_ONLY_KUBECONFIG }}
    - name: Edit the requests
      run: vpactl rightsize "$MANIFESTS" -n "$NAMESPACE" -l "team=$TEAM" --write -o markdown >"$RUNNER_TEMP/description.md"
    - name: Render the VPAs again, since their bounds may follow the requests
      run: |
        if [ -f "$VPAS" ]; then
          vpagen render "$MANIFESTS" --only-vpas -o "$VPAS"
        fi
    - name: Update the pull request
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        open=$(gh pr list --head "$BRANCH" --state open --json number --jq '.[0].number // empty')
        git add --all # an overlay may have got a new patch
        if git diff --quiet --cached; then
          [ -z "$open" ] || gh pr close "$open" --delete-branch --comment 'The requests need no change any more.'
          exit 0
        fi
        git checkout --quiet -B "$BRANCH"
        git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
          commit --quiet --message "Right-size the requests of $TEAM"
        # The same content is not pushed again, so that approvals and checks stay.
        if ! git fetch --quiet origin "$BRANCH" 2>/dev/null || ! git diff --quiet FETCH_HEAD HEAD; then
          git push --quiet --force origin "$BRANCH"
        fi
        if [ -n "$open" ]; then
          gh pr edit "$open" --body-file "$RUNNER_TEMP/description.md"
        else
          gh pr create --base main --head "$BRANCH" --title "Right-size the requests of $TEAM" \
            --body-file "$RUNNER_TEMP/description.md"
        fi
