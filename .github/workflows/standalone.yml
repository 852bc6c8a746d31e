name: Standalone apps

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The app needs a glibc as new as its builder's, so it is built in the oldest Ubuntu that Qt runs on.
          - os: ubuntu-24.04
            container: ubuntu:22.04
            platform: x86_64-manylinux_2_34
            smoke_test: smoke_test.py dist/Ortolan/ortolan
          - os: windows-2025
            platform: x86_64-pc-windows-msvc
            smoke_test: installer_test.py
          - os: macos-15
            platform: aarch64-apple-darwin
            smoke_test: smoke_test.py dist/Ortolan/Ortolan.app/Contents/MacOS/ortolan
          - os: macos-15-intel
            platform: x86_64-apple-darwin
            smoke_test: smoke_test.py dist/Ortolan/Ortolan.app/Contents/MacOS/ortolan
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.0"
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Linux'
        run: apt-get update && xargs apt-get install -y binutils ca-certificates < packaging/debian-packages.txt
        env:
          DEBIAN_FRONTEND: noninteractive
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      # uv's Python runs on older systems than the runner's does, and uv can choose the wheels for them.
      - uses: astral-sh/setup-uv@v7
      - run: uv venv --managed-python --python 3.13
      - run: uv pip install --python-platform ${{ matrix.platform }} --constraint packaging/constraints.txt ".[bundle]"
      - run: uv run --no-project packaging/build.py
      - if: runner.os == 'Windows'
        run: uv run --no-project packaging/installer.py
      - run: uv run --no-project packaging/${{ matrix.smoke_test }}
        env:
          QT_QPA_PLATFORM: offscreen
      - uses: actions/upload-artifact@v5
        with:
          name: Ortolan-${{ matrix.platform }}
          path: dist/Ortolan-*
          if-no-files-found: error
