name: gbt review
description: Says the few things that the tests of a change miss, each with a test where one is found

inputs:
  base:
    description: The revision that the change starts from
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || 'HEAD^' }}
  arguments:
    description: More arguments for `cargo gbt review`, parted by spaces
    default: ""
  working-directory:
    description: The folder of the workspace
    default: .
  fail:
    description: Whether a finding fails the step
    default: "false"

outputs:
  findings:
    description: Whether there is a finding
    value: ${{ steps.review.outputs.findings }}
  markdown:
    description: The file of the review in Markdown
    value: ${{ runner.temp }}/gbt-review.md
  sarif:
    description: The file of the review in SARIF
    value: ${{ runner.temp }}/gbt-review.sarif

runs:
  using: composite
  steps:
    - name: Identify gbt
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock cargo-gbt gbt-* -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/gbt/bin" >> "$GITHUB_PATH"
        printf '%s\n' "GBT_DIR=$RUNNER_TEMP/gbt-store/results" "GBT_CACHE_DIR=$RUNNER_TEMP/gbt-store/runtimes" >> "$GITHUB_ENV"
    - name: Restore gbt
      id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gbt
        key: gbt-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Install gbt
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/cargo-gbt" --root "$RUNNER_TEMP/gbt" --target-dir "$RUNNER_TEMP/gbt-build"
    - name: Keep gbt
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gbt
        key: ${{ steps.program.outputs.cache-primary-key }}
    - name: Restore the store
      id: store
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/gbt-store
        key: gbt-store-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: gbt-store-${{ runner.os }}-${{ github.job }}-
    - name: Review the change
      id: review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --quiet --no-tags --unshallow origin "$GITHUB_SHA"; fi
        read -r -d '' -a arguments <<< "$ARGUMENTS" || true
        status=0
        cargo gbt review --since="$BASE" --github --markdown="$RUNNER_TEMP/gbt-review.md" --sarif="$RUNNER_TEMP/gbt-review.sarif" \
          "${arguments[@]}" || status=$?
        case $status in
          0) echo findings=false >> "$GITHUB_OUTPUT" ;;
          2) echo findings=true >> "$GITHUB_OUTPUT" ;;
          *) exit $status ;;
        esac
        cat "$RUNNER_TEMP/gbt-review.md" >> "$GITHUB_STEP_SUMMARY"
    - name: Keep the store
      if: steps.store.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/gbt-store
        key: ${{ steps.store.outputs.cache-primary-key }}
    - name: Fail on a finding
      if: inputs.fail == 'true' && steps.review.outputs.findings == 'true'
      shell: bash
      run: exit 2
