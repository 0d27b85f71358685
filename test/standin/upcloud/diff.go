package upcloud

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// computed matches the property paths that keep their stored value when they are left out, since UpCloud may choose
// them. All others are then removed, or go back to a default.
var computed = map[string]*regexp.Regexp{
	"Server":                            anyOf(`plan|cpu|mem|host|networkInterfaces\[\d+\]\.ipAddress`),
	"ServerFirewallRules":               anyOf(`firewallRules\[\d+\]\.\w+`),
	"Network":                           anyOf(`ipNetwork\.(dhcpDefaultRoute|dhcpDns|dhcpRoutes)`),
	"Gateway":                           anyOf(`plan|addresses`),
	"GatewayConnectionTunnel":           anyOf(`ipsecProperties`),
	"Loadbalancer":                      anyOf(`dnsName|networks\[\d+\]\.dnsName`),
	"KubernetesCluster":                 anyOf(`plan|version`),
	"KubernetesNodeGroup":               anyOf(`storageEncryption`),
	"ManagedObjectStorage":              anyOf(`endpoints`),
	"ManagedObjectStorageUserAccessKey": anyOf(`accessKeyId|secretAccessKey`),
}

// planned is the state that the plugin aims for, given the stored one and the new inputs.
func planned(kind string, state, inputs Props, ignoreChanges []string) Props {
	plan := overlay(nil, inputs)
	if kept := computed[kind]; kept != nil {
		keep(kept, resource.PropertyPath{}, state, plan)
	}
	if kind == "ServerFirewallRules" && len(changedPaths(state, plan)) > 0 {
		plan = overlay(nil, inputs) // once any field differs, those that are left out are sent empty
	}
	stored := resource.NewPropertyMapFromMap(state)
	desired := resource.NewPropertyMapFromMap(plan)
	for _, ignored := range ignoreChanges {
		path, err := resource.ParsePropertyPath(ignored)
		if err == nil {
			path.Reset(stored, desired)
		}
	}
	return desired.Mappable()
}

// keep copies into the plan what it leaves out and the pattern matches. Entries of lists are paired by position.
func keep(pattern *regexp.Regexp, path resource.PropertyPath, state, plan any) {
	switch stored := state.(type) {
	case Props:
		desired, _ := plan.(Props)
		for key, value := range stored {
			below := append(slices.Clip(path), key)
			if desired != nil && desired[key] == nil && pattern.MatchString(below.String()) {
				desired[key] = value
			}
			keep(pattern, below, value, desired[key])
		}
	case []any:
		desired, _ := plan.([]any)
		for i := range min(len(stored), len(desired)) {
			keep(pattern, append(slices.Clip(path), i), stored[i], desired[i])
		}
	}
}

// changedPaths lists the leaves that differ. The API has "" for what is unset, so that is no difference.
func changedPaths(before, after Props) []string {
	old, next := setLeaves(before), setLeaves(after)
	all := maps.Clone(old)
	maps.Copy(all, next)
	unchanged := func(path string) bool { return reflect.DeepEqual(old[path], next[path]) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), unchanged)
}

func setLeaves(p Props) map[string]any {
	leaves := Flatten("", p)
	maps.DeleteFunc(leaves, func(_ string, value any) bool { return value == "" })
	return leaves
}

// topLevel reduces sorted paths to their first keys, which is all that the plugin tells the engine.
func topLevel(paths []string) []string {
	var keys []string
	for _, path := range paths {
		keys = append(keys, strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' })[0])
	}
	return slices.Compact(keys)
}

// stops tells whether the plugin stops a server for an update. Cores and memory count only on a custom plan.
func stops(plan Props, changed []string) bool {
	resized := plan["plan"] == customPlan && slices.ContainsFunc(changed, anyOf(`cpu|mem`).MatchString)
	return resized || slices.ContainsFunc(changed, anyOf(`plan|networkInterfaces|template`).MatchString)
}
