name: Tests

on:
  workflow_dispatch:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os == 'macOS'
        run: packaging/run.sh test
      - if: runner.os == 'Windows'
        run: python -m pip install --constraint packaging/constraints.txt --editable ".[dev]"
      - if: runner.os == 'Windows'
        run: python -m pytest --numprocesses 2
        env:
          OPENBLAS_NUM_THREADS: 1
          OMP_NUM_THREADS: 1
