# Builds and tries every package. A tag vVERSION also publishes them; a manual run only keeps them as an artifact.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The Linux runners set the oldest glibc that the binaries run on.
        runner: &runners [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # Without it, Windows would need the Visual C++ runtime installed.
      RUSTFLAGS: ${{ startsWith(matrix.runner, 'windows') && '-C target-feature=+crt-static' || '' }}
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/package --build-only --out prebuilt
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilt-${{ matrix.runner }}
          path: prebuilt
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - &node
        uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/download-artifact@v5
        with:
          pattern: prebuilt-*
          path: prebuilt
          merge-multiple: true
      - run: scripts/package --prebuilt prebuilt --repository "$GITHUB_REPOSITORY" ${ON_NPM:+--on-npm}
        env:
          ON_NPM: ${{ vars.PUBLISH_TO_NPM == 'true' && '1' || '' }}
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: test -f "dist/pillion-${GITHUB_REF_NAME#v}.tgz"
      - run: docker build --tag pillion dist && docker run --rm pillion --version
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  try:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        runner: *runners
    runs-on: ${{ matrix.runner }}
    steps:
      - *checkout
      - *node
      - &dist
        uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - &go
        uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: go install golang.org/x/tools/gopls@v0.20.0
      - run: scripts/install-node-modules tests && scripts/install-node-modules npm
      - run: node --test tests/packages/npm.test.mjs
      - if: runner.os != 'Windows'
        run: sh dist/install.sh --to installed && installed/pillion --version
      - if: runner.os == 'Windows'
        run: powershell -ExecutionPolicy Bypass -File dist/install.ps1 -To installed && installed/pillion.exe --version

  scenarios:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The endurance tests read Linux's /proc, and the groups that Windows leaves out run `sh`.
          - { runner: macos-15, filter: "--skip endurance::" }
          - { runner: windows-2025, filter: "reading:: index:: memory:: refactoring:: history::revert history::spelling" }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      FILTER: ${{ matrix.filter }}
    steps:
      - run: git config --global core.autocrlf false
      - *checkout
      - *node
      - *go
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-analyzer,rust-src,rustfmt
      - run: go install golang.org/x/tools/gopls@v0.20.0 && scripts/install-node-modules tests
      - name: Run the scenarios, skipping those that lack their program
        run: |
          read -ra filter <<<"$FILTER"
          env -u CI cargo test --locked --test scenarios -- "${filter[@]}"

  publish:
    if: github.ref_type == 'tag'
    needs: [try, scenarios]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    env:
      IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - *dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - *node
      # Opt-in, because the name `pillion` and the scope `@pillion` must be the publisher's own.
      - if: vars.PUBLISH_TO_NPM == 'true'
        name: Publish to npm, the launcher last
        run: |
          npm config set "//$(npm config get registry | cut -d/ -f3)/:_authToken" "$NPM_TOKEN"
          if [ "$IS_PRERELEASE" = true ]; then tag=next; else tag=latest; fi
          for package in ./dist/pillion-{linux,darwin,win32}-*.tgz "./dist/pillion-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "$package" --access public --provenance --tag "$tag"
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
