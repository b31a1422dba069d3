# The reference translator is right, so any finding against it is a false alarm that the change has brought in.
name: Fuzz a pull request
on: pull_request
permissions:
  contents: read
jobs:
  fuzz:
    uses: ./.github/workflows/fuzz.yml
    with:
      translator: reference
      time: 2m
