# Copy to .github/workflows/shaders.yml. It fails when a port is stale, or no longer matches its upstream.
# Set the repository variables SHADERPORT_GIT and SHADERPORT_REV to the URL and the commit of shaderport to use.
name: Shaders

on: [push, pull_request]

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
          key: shaderport-${{ runner.os }}-${{ vars.SHADERPORT_REV }}
      - name: Install shaderport
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          URL: ${{ vars.SHADERPORT_GIT }}
          REV: ${{ vars.SHADERPORT_REV }}
        run: cargo install --locked --git "$URL" --rev "$REV" shaderport
      - run: shaderport doctor
      - run: shaderport check
