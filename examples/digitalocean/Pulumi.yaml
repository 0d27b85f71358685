name: droplets
description: A Slipway platform on DigitalOcean droplets
runtime:
  name: go
  options:
    # Without a fixed target, Pulumi links the program again on every run.
    buildTarget: bin/slipway
# An older engine would leave a rebuilt cluster without its add-ons.
requiredPulumiVersion: ">=3.260.0"
plugins:
  providers:
    - name: slipway
      path: provider
config:
  # A resource that names no provider fails, instead of landing in the current kubectl context.
  pulumi:disable-default-providers:
    value: [kubernetes]
