name: Extended

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  extended:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm # the checks use Debian 12's packages
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        checks:
          - asan oclgrind pocl7 soak
          - free-threaded oldest rusticl25 intel-gpu
          - aarch64 wine amd-gpu
          - sweeps
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: .ci/extended ${{ matrix.checks }}
