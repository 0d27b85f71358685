name: Set up the tests
description: Installs micromamba, and gets the charts that no Go module holds
runs:
  using: composite
  steps:
    - name: Install micromamba
      shell: bash
      run: |
        "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
        echo "$RUNNER_TEMP/mamba/bin" >> "$GITHUB_PATH"
    # A folder also serves the tests that run without a network.
    - name: Get the charts of Traefik and Flux
      shell: bash
      run: |
        make charts
        echo "SLIPWAY_CHARTS=$PWD/bin/charts" >> "$GITHUB_ENV"
