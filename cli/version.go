package cli

import "runtime/debug"

// version is stamped by `make release`.
var version string

const module = "github.com/slipway-platform/slipway"

// buildVersion returns the version of Slipway itself, also in a program that only requires it.
func buildVersion() string {
	info, ok := debug.ReadBuildInfo()
	if version != "" || !ok {
		return version
	}
	for _, dependency := range info.Deps {
		if dependency.Path == module {
			return dependency.Version
		}
	}
	return info.Main.Version
}
