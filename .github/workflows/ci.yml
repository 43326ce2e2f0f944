name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/cargo-nextest
            ~/.cargo/registry
            .toolchain
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', 'scripts/setup', 'scripts/test-requirements.txt') }}
      - name: Allow the user namespaces that the private Slurm cluster lives in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint and test, with the runner's conda for the other launchers
        run: PATH=$PATH:$CONDA/bin .ci/run
      - name: Run the workloads' scenarios, for the job summary and the page
        if: ${{ !cancelled() }}
        run: |
          . scripts/env
          PATH=$PWD/target/debug:$PATH shakedown run --gpu virtual --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Allow the user namespaces that give it a read-only home
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install, and try the result
        run: PATH=$PATH:$CONDA/bin && scripts/setup && scripts/check-install
