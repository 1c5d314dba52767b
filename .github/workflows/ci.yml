name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Ubuntu has Chromium only as a snap; .ci/run installs Debian's. The Rust is the oldest allowed.
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v4
      - name: Install Python and the linters
        run: |
          apt-get update --quiet
          apt-get install --quiet --yes --no-install-recommends python3-venv
          rustup component add clippy rustfmt
      - run: bash .ci/run
