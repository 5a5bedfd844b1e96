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
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Download the data sets, which the tutorials need
        run: |
          make .venv/installed-dev
          .venv/bin/python -c "from arrayon import datasets; [datasets.load(name) for name in datasets.NAMES]"
          echo "ARRAYON_DATA=$(.venv/bin/python -c 'import pooch; print(pooch.os_cache("arrayon"))')" >> "$GITHUB_ENV"
      - run: bash .ci/run
