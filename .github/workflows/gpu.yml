name: GPU

# A self-hosted runner executes whatever it is given, so no pull request starts this workflow.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scenarios:
    # Set this repository variable once such a runner is registered, or jobs would queue for a day.
    if: vars.HAS_GPU_RUNNER == 'true'
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 40
    concurrency: gpu
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run the scenarios on the card
        run: scripts/run scenarios scenarios/incidents --gpu real --no-skip --skip-tag virtual-only --junit junit.xml --html report.html
      - name: Hold the virtual GPU to the card
        if: ${{ !cancelled() }}
        run: |
          scripts/gpu-check
          tar -xf dist/gpu-check.tar.gz -C "$RUNNER_TEMP"
          . scripts/env
          "$RUNNER_TEMP/gpu-check/check" --report gpu-check.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu-results
          path: |
            junit.xml
            report.html
            gpu-check.md
