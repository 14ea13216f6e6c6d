name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/smoke "$(.ci/archive .)"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: sekisho-*.tar.gz

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install $env:RUSTUP_TOOLCHAIN --profile minimal
      - run: ./.ci/archive.ps1 .
      - name: Install from the archive
        run: |
          Expand-Archive sekisho-x86_64-pc-windows-msvc.zip $env:RUNNER_TEMP
          & $env:RUNNER_TEMP/sekisho-x86_64-pc-windows-msvc/install.ps1 -HostName claude
      - uses: actions/upload-artifact@v4
        with:
          name: x86_64-pc-windows-msvc
          path: sekisho-*.zip

  publish:
    needs: [build, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum sekisho-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes sekisho-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
