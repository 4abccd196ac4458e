# This workflow passes actionlint. It has not yet been run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:  # a run by hand also publishes the site

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Everything
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: The README's test command
        if: runner.os == 'macOS'
        run: python3 -m venv .venv && .venv/bin/pip install uv && .venv/bin/uv run --group test pytest
      - name: The README's test command, as written for Windows
        if: runner.os == 'Windows'
        shell: cmd
        run: py -m venv .venv && .venv\Scripts\pip install uv && .venv\Scripts\uv run --group test pytest

  publish:
    if: github.event_name == 'workflow_dispatch'
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ".[course]" && linclass --html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: linclass-course/html
      - id: deployment
        uses: actions/deploy-pages@v4
