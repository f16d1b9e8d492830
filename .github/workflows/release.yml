name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build once
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      wheel: ${{ steps.build.outputs.wheel }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - id: build
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          echo "wheel=$(ls dist/*.whl)" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: wheel
          path: dist

  qualify:
    name: ${{ matrix.target }} on ${{ matrix.runner }} ${{ matrix.store }}
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2025, macos-15, ubuntu-24.04]
        target: [reference, reference-cli, reference-agent]
        store: [""]
        include:
          - { runner: ubuntu-24.04, target: reference, store: postgres }
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: wheel
          path: dist
      # actionlint does not know the `$/` form that zizmor prefers. The checkout is of this commit.
      - uses: ./.github/actions/run # zizmor: ignore[self-repository]
        with:
          install: ${{ needs.build.outputs.wheel }}${{ matrix.store && '[postgres]' }}
          artifact: ${{ needs.build.outputs.wheel }}
          name: evidence-${{ matrix.runner }}-${{ matrix.target }}${{ matrix.store }}
          arguments: |
            --target=${{ matrix.target }}
            ${{ matrix.store && format('--store={0}', matrix.store) }}

  mutants:
    name: Mutants
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      WHEEL: ${{ needs.build.outputs.wheel }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: wheel
          path: dist
      - run: python -m pip install -c constraints.txt "$WHEEL"
      - run: turnproof mutants --artifact "$WHEEL"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: evidence-mutants
          path: turnproof-mutants

  # The environment's approval is the pause in which people review this run's wheel and evidence,
  # and push their signed records to the branch `reviews`.
  gate:
    name: Gate
    needs: [build, qualify, mutants]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      contents: read
    env:
      WHEEL: ${{ needs.build.outputs.wheel }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Fetch the reviews. With none, the gate says so.
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        continue-on-error: true
        with:
          ref: reviews
          path: evidence/reviews
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: wheel
          path: dist
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: evidence-*
          path: evidence
      - run: python -m pip install -c constraints.txt "$WHEEL"
      - run: turnproof gate --artifact "$WHEEL" evidence
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: release-page
          path: turnproof-release
