name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.name }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Windows x64, runner: windows-2025, python: "3.12" }
          - { name: macOS arm64, runner: macos-15, python: "3.13" }
          - { name: Linux x64, runner: ubuntu-24.04, python: "3.11" }
          - { name: Linux x64, runner: ubuntu-24.04, python: "3.15" }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -c constraints.txt . tox
      - run: tox
      - run: turnproof run --target reference --out turnproof-evidence/reference
      - run: turnproof run --target reference-cli --out turnproof-evidence/reference-cli
      - run: turnproof mutants --out turnproof-evidence/mutants
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: ${{ !cancelled() }}
        with:
          name: evidence-${{ matrix.runner }}-${{ matrix.python }}
          path: turnproof-evidence

  slow:
    name: tox -e ${{ matrix.environment }}
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        environment: [browser, examples, frameworks, loopx, mutation, soak]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install tox
      - run: tox
        env:
          TOXENV: ${{ matrix.environment }}

  postgres:
    name: PostgreSQL, through testcontainers
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt '.[postgres]'
      - name: Run, and fail if it fell back on the runner's own PostgreSQL
        shell: bash
        run: |
          turnproof run --store postgres 2>&1 | tee said.txt
          grep -q "in a container" said.txt
          if grep "throwaway PostgreSQL" said.txt; then exit 1; fi
