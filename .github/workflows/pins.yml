# Proposes the newest patches of what nodes download, in one pull request that it keeps up to date.
name: Pins
on:
  schedule:
    - cron: "43 4 * * 4"
  workflow_dispatch:
permissions: {}
concurrency:
  group: pins
jobs:
  pins:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          cache: pins
      - name: Ask the publishers
        shell: bash
        run: make pins | tee "$RUNNER_TEMP/pins.txt"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: go test ./config/downloads
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if git diff --quiet; then exit 0; fi
          title="Pin the newest patch releases"
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --all --message "$title" --message "$(cat "$RUNNER_TEMP/pins.txt")"
          gh auth setup-git
          git push --force origin HEAD:refs/heads/pins
          if [ -z "$(gh pr list --head pins --state open --json number --jq '.[].number')" ]; then
            gh pr create --head pins --title "$title" --body-file "$RUNNER_TEMP/pins.txt"
          else
            gh pr edit pins --body-file "$RUNNER_TEMP/pins.txt"
          fi
