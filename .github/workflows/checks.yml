name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: The lint, and the tests that need no ../shared
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: python:3.14-bookworm
      # The ROS tests make a network namespace of their own, and the test for telemetry runs strace.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --cap-add SYS_PTRACE --shm-size 2g
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run test-without-shared
        env:
          PIP_NO_CACHE_DIR: "1"
