name: Release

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
          - { os: ubuntu-22.04, platform: linux-x86_64 }
          - { os: ubuntu-22.04-arm, platform: linux-aarch64 }
          - { os: macos-latest, platform: darwin-arm64 }
          - { os: macos-15-intel, platform: darwin-x86_64 }
          - { os: windows-latest, platform: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    env:
      ARCHIVE: rpg-worldstate-${{ matrix.platform }}
      # Not every Windows has the C runtime's library.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable
      - run: node scripts/bundle.mjs
      - run: target/dist/rpg-worldstate --db target/demo.save demo
      - run: |
          mkdir out
          mv target/*.mcpb out
          cd target/bundle
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "../../out/$ARCHIVE.zip" rpg-worldstate.exe LICENSE
          else
            tar -czf "../../out/$ARCHIVE.tar.gz" rpg-worldstate LICENSE
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: out

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: out
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          downloads="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          for installer in install.sh install.ps1; do
            sed "s|@DOWNLOADS@|$downloads|" "scripts/$installer" >"out/$installer"
          done
          (cd out && sha256sum rpg-worldstate-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes out/*
