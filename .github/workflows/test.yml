name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Get micromamba, with which ./dev installs .NET
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba
          init-shell: none
      - name: Let plain users sample their own programs
        run: sudo sysctl kernel.perf_event_paranoid=2
      # Privileged, as the tests sample the kernel and load BPF programs.
      - name: Run ./dev test on Debian 12
        run: >
          docker run --rm --init --privileged --pid=host --env CI=true
          --volume "$PWD:/checkout:ro" --volume "$RUNNER_TEMP/micromamba:/usr/local/bin/micromamba:ro"
          debian:12 sh -ec
          'apt-get update -qq; apt-get install -y -qq ca-certificates; cp -R /checkout /hotloupe; /hotloupe/dev test'
