// Package protocol holds what the program and Slipway's resource plugin say to each other: type tokens, and the plain
// Go types of each resource's inputs and outputs. The plugin decodes into these types, and so do the commands that
// read a plan or a state. A program registers the resources through package bindings.
//
// The type tokens and the JSON names end up in users' state, so they never change, even where the Go name differs.
package protocol

// Immutable lists, by type, the inputs whose change replaces a resource.
var Immutable = map[string][]string{
	KindCluster: {
		"name", "version", "image", "controlPlanes", "workers", "podCIDR", "serviceCIDR",
		"portMappings", "mounts", "containerdPatches", "exposeMetrics", "cni",
	},
	SandboxCluster: {"name", "podCIDR", "serviceCIDR"},
	HostType:       {"server", "machine"},
	NodeType:       {"server"},
}
