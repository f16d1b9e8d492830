name: Scoreboard

on:
  schedule:
    - cron: "43 4 * * 2"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: scoreboard

jobs:
  run:
    name: ${{ matrix.agent }}, ${{ matrix.release }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        agent: [claude, cline, codex, copilot, gemini, kilo, kimi, opencode, qwen]
        release: [pinned, latest]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
      - run: python -m pip install -c constraints.txt .
      - name: Allow network namespaces, and install ripgrep
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq && sudo apt-get install -y -qq ripgrep
      - name: Run it. A broken rule is a result, and no failure of this job.
        env:
          AGENT: ${{ matrix.agent }}
          RELEASE: ${{ matrix.release }}
        run: |
          pinned=$(sed -n 's/^package = .*version = "\(.*\)".*/\1/p' "conformance/turnproof/clients/acp/presets/$AGENT.toml")
          turnproof run --target "acp:$AGENT==${RELEASE/pinned/$pinned}" --for-publishing --out evidence || test -f evidence/evidence.json
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.release }}-${{ matrix.agent }}
          path: evidence
          include-hidden-files: true

  publish:
    name: Publish to the gh-pages branch
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to push the pages
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
      - run: python -m pip install -c constraints.txt .
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          path: runs
      - run: |
          turnproof compare runs/pinned-* --out site
          turnproof compare runs/latest-* --out site/latest
      - working-directory: site
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git init --quiet --initial-branch gh-pages && touch .nojekyll && git add --all
          git -c user.name=turnproof -c user.email=turnproof@users.noreply.github.com commit --quiet --message "Publish the scoreboard"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" gh-pages
