name: shakedown
description: Run a repository's scenarios under the faults that clusters have. Needs rustup.

inputs:
  paths:
    description: Scenario files and folders, one a line.
    default: scenarios
  gpu:
    description: "The driver: auto, virtual, real, or the path of a libcuda.so.1."
    default: auto
  junit:
    description: Where to write the JUnit report.
    default: shakedown-junit.xml
  html:
    description: Where to write the HTML report.
    default: shakedown.html
  arguments:
    description: More arguments for `shakedown run`, one a line.
    default: ""

runs:
  using: composite
  steps:
    - name: Install shakedown
      shell: bash
      # The repository under test may pin another Rust, or configure cargo, so this builds apart from it.
      working-directory: ${{ github.action_path }}/../../..
      env:
        RUSTUP_TOOLCHAIN: "1.95"
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
        cargo install --locked --path harness/shakedown --root "$RUNNER_TEMP/shakedown"
        echo "$RUNNER_TEMP/shakedown/bin" >>"$GITHUB_PATH"
    - name: Run the scenarios
      shell: bash
      # Inputs pass through the environment, so that none is read as shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_GPU: ${{ inputs.gpu }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        mapfile -t words < <(printf '%s\n' "$INPUT_ARGUMENTS" "$INPUT_PATHS" | tr -d '\r' | grep .)
        shakedown run --gpu "$INPUT_GPU" --junit "$INPUT_JUNIT" --html "$INPUT_HTML" "${words[@]}"
