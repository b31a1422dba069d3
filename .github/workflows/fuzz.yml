# One campaign, for other workflows to call, here or in a translator's own repository. See docs/ci.md.
name: Fuzz
on:
  workflow_call:
    inputs:
      repository:
        description: The repository that holds mslfuzz, as OWNER/NAME
        type: string
        default: ${{ github.repository }}
      artifact:
        description: An artifact of the calling run, unpacked into ./artifact, that holds your own build
        type: string
        default: ""
      translator:
        description: The translator, such as lib:artifact/libspirv-cross-c-shared.so
        type: string
        default: spirv-cross
      baseline:
        description: A translator whose faults do not fail the run
        type: string
        default: ""
      known:
        description: A known-findings file such as artifact/known.json, or a folder of repros such as corpus/regressions
        type: string
        default: ""
      time:
        description: How long to fuzz
        type: string
        default: 2m
      keep:
        description: Save the campaign's folder for later runs
        type: boolean
        default: false
      fail-on-findings:
        type: boolean
        default: true
jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    defaults:
      run:
        shell: bash
    env:
      TRANSLATOR: ${{ inputs.translator }}
      BASELINE: ${{ inputs.baseline }}
      KNOWN: ${{ inputs.known }}
      TIME: ${{ inputs.time }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git zstd
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.repository }}
      - if: inputs.artifact != ''
        uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.artifact }}
          path: artifact
      - name: Build
        run: |
          ci/setup system current
          ci/setup spirv-tools || echo "::warning::validating with the system's SPIRV-Tools"
          cmake --preset default
          cmake --build build --target mslfuzz
      - uses: actions/cache/restore@v4
        with:
          path: campaign
          key: mslfuzz-campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: mslfuzz-campaign-
      - name: Fuzz
        id: fuzz
        run: |
          status=0
          build/mslfuzz fuzz --translator "$TRANSLATOR" --time "$TIME" --out campaign \
            ${BASELINE:+--baseline "$BASELINE"} ${KNOWN:+--known "$KNOWN"} || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          ((status <= 1 || status == 125))
      - name: Report
        run: |
          build/mslfuzz report campaign --format markdown >>"$GITHUB_STEP_SUMMARY"
          build/mslfuzz report campaign --format html -o report.html
          build/mslfuzz report campaign --format sarif -o report.sarif
      - if: always() && inputs.keep
        uses: actions/cache/save@v4
        with:
          path: campaign
          key: mslfuzz-campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: mslfuzz-findings
          path: |
            campaign/findings
            campaign/pending
            campaign/unreproduced
            campaign/internal-errors
            report.html
            report.sarif
      - if: steps.fuzz.outputs.status == '125'
        run: |
          echo "::error::mslfuzz could not tell whether anything new is wrong; see the log of the step Fuzz"
          exit 1
      - if: inputs.fail-on-findings && steps.fuzz.outputs.status == '1'
        run: |
          echo "::error::mslfuzz holds findings that are not known; see the mslfuzz-findings artifact"
          exit 1
