name: Set up Slipway
description: Installs Go, and restores the compiled packages and Slipway's tools
inputs:
  cache:
    description: Jobs with the same value share a cache
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version-file: go.mod
        cache: false
    # A pull request can read main's caches, and what it writes stays its own.
    - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          ~/.cache/go-build
          ~/go/pkg/mod
          ~/.slipway/tools
          ~/.pulumi/plugins
        key: ${{ inputs.cache }}-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('**/go.sum', 'internal/toolchain/*.go') }}
        restore-keys: ${{ inputs.cache }}-${{ runner.os }}-${{ runner.arch }}-
