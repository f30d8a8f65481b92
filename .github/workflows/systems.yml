# The installer and the tests on real Windows, macOS and Linux. This has not run yet.
name: systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  installer:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            line: powershell -ExecutionPolicy Bypass -File install.ps1
            python: Scripts/python.exe
          - system: macos-latest
            line: sh install.sh
            python: bin/python
          - system: ubuntu-latest
            line: sh install.sh
            python: bin/python
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    env:
      UV_TOOL_DIR: ${{ github.workspace }}/../tools
    steps:
      - uses: actions/checkout@v5
      - name: Install, on a computer without uv
        run: ${{ matrix.line }} --no-open
      - name: Upgrade while the engine runs
        run: |
          ~/.local/bin/nextcut doctor
          ${{ matrix.line }} --no-open
      - name: Suggest a shot
        run: |
          mkdir footage
          "$UV_TOOL_DIR/nextcut/${{ matrix.python }}" -m nextcut_engine.media.sample_clip footage/a.mp4
          ~/.local/bin/nextcut next footage -o edit.otio
      - name: Remove
        run: |
          ${{ matrix.line }} --uninstall
          if ls ~/.local/bin/nextcut*; then exit 1; fi

  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: uv venv && uv pip install --editable . --group dev --torch-backend cpu
      # Without CI, a test is skipped if it needs a program that the system lacks.
      - run: CI='' uv run --no-sync pytest -m "not slow"
      - name: Both jobs, the page, the engine and the installer, with Windows's drives and locks
        if: runner.os == 'Windows' && !cancelled()
        # The footage with speech is not in the repository.
        run: uv run --no-sync pytest tests/windows --ignore tests/windows/test_speech.py
        env:
          NEXTCUT_TEST_OTHER_DRIVE: ${{ runner.temp }}
