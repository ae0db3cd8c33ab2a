name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: Lint, docs, installs and tests on Debian
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  systems:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest, windows-11-arm]
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.13"
          activate-environment: true
      - name: The README's two commands
        run: |
          uv tool install --no-build-package opencv-python-headless ".[heic,pdf]"
          facespace report -o demo
      - name: The main commands
        run: |
          uv pip install --only-binary opencv-python-headless ".[heic,pdf]"
          python scripts/run_main_commands.py
      - name: The tests
        if: endsWith(matrix.os, '-latest')
        run: |
          uv pip install --editable ".[test]"
          pytest -q -n auto
