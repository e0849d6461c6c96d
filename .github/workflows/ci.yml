name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: Kubernetes ${{ matrix.kubernetes }}, Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        # Quoted, because YAML would read 1.30 as the number 1.3.
        kubernetes: ['1.29', '1.31', '1.34']
        node: [20, 24]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The lab downloads the official releases, unless micromamba or conda is on PATH.
      - run: .ci/run
        env:
          KUBE_ROLLOUT_LAB_KUBERNETES: ${{ matrix.kubernetes }}
