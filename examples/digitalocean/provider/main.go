// Command provider is Slipway's resource plugin. Plain `pulumi up` compiles and runs it from this folder.
package main

import "github.com/slipway-platform/slipway/provider/plugin"

func main() { plugin.Main() }
