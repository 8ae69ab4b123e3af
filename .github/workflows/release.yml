name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/retry-breaker${{ matrix.suffix }}
      # Musl links statically, so one binary runs on every distribution. This does the same for
      # Microsoft's C runtime, which a Windows without a compiler may lack.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --release --target "$TARGET"
      - name: Check that the tag is this version
        run: test "$("$BINARY" --version)" = "retry-breaker ${GITHUB_REF_NAME#v}"
      - name: Check that it is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'statically linked|static-pie linked'
      - name: Pack it
        run: |
          mkdir "retry-breaker-$TARGET"
          cp "$BINARY" README.md LICENSE "retry-breaker-$TARGET"
          "$BINARY" man > "retry-breaker-$TARGET/retry-breaker.1"
          tar -czf "retry-breaker-$TARGET.tar.gz" "retry-breaker-$TARGET"
      - name: Build the wheel
        run: |
          # Being static, a Linux wheel suits both kinds of C library.
          [[ $RUNNER_OS == Linux ]] && tags=(--compatibility manylinux_2_17 musllinux_1_1)
          pipx run 'maturin>=1.9,<2' build --release --target "$TARGET" --out . "${tags[@]}"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            *.tar.gz
            *.whl

  pack-npm:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          path: binaries
          merge-multiple: true
      - run: for archive in binaries/*.tar.gz; do tar -xzf "$archive" -C binaries; done
      - run: node packaging/npm/pack.mjs binaries .
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: "*.tgz"

  publish:
    needs: pack-npm
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl *.tgz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  publish-pypi:
    needs: publish
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: pipx run uv publish --trusted-publishing always ./*.whl

  publish-npm:
    needs: publish
    if: vars.PUBLISH_TO_NPM == 'true'
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      # Trusted publishing needs npm 11.5.1 or later, which comes with this Node.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          name: npm
      - name: Publish the binaries, and then the package that depends on them
        run: |
          for package in ./retry-breaker-[a-z]*.tgz ./retry-breaker-[0-9]*.tgz; do
            npm publish --access public "$package"
          done
