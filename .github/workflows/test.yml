name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The upgrade test runs the released commit.
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python packaging/bootstrap.py --test

  self-test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: [python.org, uv]
        include:
          - os: macos-latest
            python: homebrew
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - if: matrix.python == 'python.org'
        uses: actions/setup-python@v5 # On these two systems it installs python.org's own build.
        with:
          python-version: "3.13"
      - if: matrix.python == 'python.org'
        run: python packaging/bootstrap.py doctor --self-test
      - if: matrix.python == 'uv'
        uses: astral-sh/setup-uv@v6
      - if: matrix.python == 'uv'
        run: |
          uv tool install --managed-python --python 3.13 .
          "$(uv tool dir --bin)/tray-sentry" doctor --self-test
      - if: matrix.python == 'homebrew'
        run: |
          brew install --overwrite python@3.13 python-tk@3.13
          "$(brew --prefix python@3.13)/bin/python3.13" packaging/bootstrap.py doctor --self-test
