# Copy to .github/workflows/shaders.yml. It fails when a port is stale, or no longer matches its upstream.
name: Shaders

on: [push, pull_request]

# Fill these in. They stand here because a pull request from a fork gets no repository variables.
env:
  SHADERPORT_GIT: "" # the URL of the repository that you got shaderport from
  SHADERPORT_REV: "" # the commit to use

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        # One system is enough to find a wrong port. The others also run it through Direct3D's and Metal's compilers.
        # Where a runner has no adapter, `doctor` fails: drop that step there, and give `check` the flag --no-gpu.
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install Mesa's software driver, glslang and spirv-val
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y mesa-vulkan-drivers libvulkan1 glslang-tools spirv-tools
      - name: Install glslang and spirv-val
        if: runner.os == 'macOS'
        run: brew install glslang spirv-tools
      - name: Install glslang and spirv-val
        if: runner.os == 'Windows'
        run: |
          /c/msys64/usr/bin/pacman -Sy --noconfirm mingw-w64-ucrt-x86_64-glslang mingw-w64-ucrt-x86_64-spirv-tools
          echo 'C:\msys64\ucrt64\bin' >> "$GITHUB_PATH"
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/shaderport*
          key: shaderport-${{ runner.os }}-${{ runner.arch }}-${{ env.SHADERPORT_REV }}
      - name: Install shaderport
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${SHADERPORT_GIT:?set it at the top of this file}" --rev "${SHADERPORT_REV:?set it at the top of this file}" shaderport
      - run: shaderport doctor
      - run: shaderport check
