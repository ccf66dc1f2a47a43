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
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Install Mesa's software driver, glslang and spirv-val
        run: |
          sudo apt-get update
          sudo apt-get install -y mesa-vulkan-drivers libvulkan1 glslang-tools spirv-tools
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/shaderport
          key: shaderport-${{ runner.os }}-${{ env.SHADERPORT_REV }}
      - name: Install shaderport
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${SHADERPORT_GIT:?set it at the top of this file}" --rev "${SHADERPORT_REV:?set it at the top of this file}" shaderport
      - run: shaderport doctor
      - run: shaderport check
