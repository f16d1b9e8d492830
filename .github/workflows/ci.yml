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
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -c constraints.txt . tox
      - run: tox
      - run: turnproof run --target reference --out turnproof-evidence/reference
      - run: turnproof run --target reference-cli --out turnproof-evidence/reference-cli
      - run: turnproof mutants --out turnproof-evidence/mutants
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evidence-${{ matrix.runner }}
          path: turnproof-evidence

  slow:
    name: tox -e ${{ matrix.environment }}
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        environment: [browser, loopx, mutation]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install tox
      - run: tox
        env:
          TOXENV: ${{ matrix.environment }}
