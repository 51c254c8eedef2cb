name: drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        session: [drift, live]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - name: Allow the network namespace that the vendors' CLIs run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: pipx run nox -s ${{ matrix.session }}
