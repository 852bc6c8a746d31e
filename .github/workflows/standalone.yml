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
          - { os: ubuntu-22.04, executable: dist/Ortolan/ortolan }
          - { os: windows-latest, executable: dist/Ortolan/ortolan.exe }
          - { os: macos-latest, executable: dist/Ortolan/Ortolan.app/Contents/MacOS/ortolan }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y < packaging/debian-packages.txt
      - run: python -m pip install --constraint packaging/constraints.txt ".[bundle]"
      - run: python packaging/build.py
      - run: python packaging/smoke_test.py ${{ matrix.executable }}
        env:
          QT_QPA_PLATFORM: offscreen
      - uses: actions/upload-artifact@v4
        with:
          name: Ortolan-${{ matrix.os }}
          path: dist/Ortolan-*
