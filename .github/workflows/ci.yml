name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: sudo apt-get update && sudo apt-get install -y festival festvox-kallpc16k speech-dispatcher
      - run: bash .ci/run
  speak-and-fit:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install --constraint constraints.txt . pytest pytest-timeout hypothesis
      - run: python -m pytest tests/platforms/test_speaking.py
      - run: python -m pip install --constraint constraints.txt ".[fit,serve]"
      - run: python -m pytest tests/platforms/test_serving.py tests/platforms/test_fitting.py
