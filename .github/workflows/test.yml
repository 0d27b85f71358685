name: Test
on:
  pull_request:
  push:
    branches: [main]
permissions: {}
concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true
jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ matrix.minutes }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: test
            command: .ci/run --all
            minutes: 120
          - name: interrupt
            command: make test-interrupt
            minutes: 120
          - name: addons
            command: make test-addons
            minutes: 90
          - name: upcloud
            # The first gets the plugin, which the second cannot download from inside its namespaces.
            command: make test-upcloud test-rebuild
            minutes: 180
            packages: age haproxy nftables openssh-server rclone
          - name: nodes-long
            command: make test-nodes-long
            minutes: 180
            packages: age haproxy nftables openssh-server rclone
          - name: vm
            command: make test-vm SLIPWAY_VM_ACCEL=kvm
            minutes: 240
            packages: >-
              age ccache clang-19 debian-archive-keyring debootstrap dpkg-dev e2fsprogs haproxy openssh-server
              qemu-system-x86 qemu-utils rclone
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Make room for the builds and the guests' disks
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: ./.github/actions/setup
        with:
          cache: ${{ matrix.name }}
      - uses: ./.github/actions/test-setup
      - name: Install packages
        if: matrix.packages
        env:
          PACKAGES: ${{ matrix.packages }}
        run: |
          sudo apt-get update -qq
          xargs sudo apt-get install -y -qq --no-install-recommends <<<"$PACKAGES"
      # Making namespaces and the guests' disks takes root.
      - name: Test
        env:
          COMMAND: ${{ matrix.command }}
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" bash -ec "$COMMAND"
      - name: Give the caches back to the runner
        if: always()
        run: |
          sudo mkdir -p ~/.cache ~/go ~/.slipway ~/.pulumi
          sudo chown -R "$USER" ~/.cache ~/go ~/.slipway ~/.pulumi
