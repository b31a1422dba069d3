name: Fuzz nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: nightly
jobs:
  fuzz:
    uses: ./.github/workflows/fuzz.yml
    with:
      time: 1h
      known: corpus/known-findings.json
      keep: true
  upload:
    needs: fuzz
    # A new finding fails the job above, and that is when its report matters most.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: mslfuzz-findings
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: report.sarif
          category: mslfuzz
