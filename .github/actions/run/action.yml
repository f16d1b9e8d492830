name: turnproof run
description: Runs turnproof's catalogue, puts its summary on the job's page, and keeps the evidence.

inputs:
  arguments:
    description: More arguments for `turnproof run`, one on each line. turnproof.toml applies too.
    default: ""
  artifact:
    description: The file that is to be released, to which the evidence is bound.
    default: ""
  name:
    description: The name of the uploaded evidence. Each run in a workflow needs its own.
    default: evidence-${{ runner.os }}-${{ runner.arch }}
  install:
    description: What pip installs as turnproof. The default is this action's own revision.
    default: ""
  working-directory:
    description: Where turnproof runs.
    default: .

outputs:
  evidence:
    description: The evidence folder.
    value: ${{ runner.temp }}/${{ inputs.name }}

runs:
  using: composite
  steps:
    - name: Install turnproof into the job's Python
      shell: bash
      env:
        INSTALL: ${{ inputs.install }}
      run: |
        source=$GITHUB_ACTION_PATH/../../..
        python -m pip install -c "$source/constraints.txt" "${INSTALL:-$source}"

    # A runner of your own is yours to set up, so its kernel is left alone.
    - name: Allow the network namespace that keeps the target offline
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: sudo -n sysctl -e kernel.apparmor_restrict_unprivileged_userns=0 || true

    - name: Run the catalogue
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        ARTIFACT: ${{ inputs.artifact }}
        OUT: ${{ runner.temp }}/${{ inputs.name }}
      run: |
        words=(--out "$OUT")
        if [ -n "$ARTIFACT" ]; then words+=(--artifact "$ARTIFACT"); fi
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<<"$ARGUMENTS"
        status=0
        turnproof run "${words[@]}" || status=$?
        if [ -f "$OUT/summary.md" ]; then cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"

    - name: Keep the evidence
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/${{ inputs.name }}
