package risk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go4.org/netipx"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const lockoutAdvice = "Check that whoever runs up keeps access."

// findExposure compares who can connect to what. It reads the resources and not the config, so it also sees an edit
// of the program.
func (f *finder) findExposure() {
	f.compareListeners()
	f.compareFirewalls()
	f.addList(Exposure, "New ways lead in from other networks", f.names(nameOfWayIn, f.joinsNetwork))
	f.addList(Exposure, "More SSH keys get access", f.names(f.title, addsSSHKey))
	f.findDeletedNetworkPolicies()
}

func (f *finder) compareListeners() {
	before := f.listeners(f.Before)
	after := f.listeners(f.After)
	for _, listener := range slices.Sorted(maps.Keys(after)) {
		admitted := describeExtra(after[listener], before[listener])
		if admitted != "" {
			f.add(Exposure, "%s opens to %s.", listener, admitted)
		}
	}
	if after[plan.KubernetesAPI] == nil {
		return
	}
	shutOut := describeShutOut(before[plan.KubernetesAPI], after[plan.KubernetesAPI])
	if shutOut != "" {
		f.add(Outage, "%s closes to %s. %s", plan.KubernetesAPI, shutOut, lockoutAdvice)
	}
}

// listeners returns the addresses that can connect to each port that leads in from outside, by a name for the port.
func (f *finder) listeners(resources []plan.Resource) map[string][]netipx.IPRange {
	nodePortsAreOpen := f.nodePortsAreOpen(resources)
	listeners := map[string][]netipx.IPRange{}
	var apiAllowList []netipx.IPRange
	for _, r := range resources {
		exposure := f.exposureOf(r, nodePortsAreOpen)
		for name, networks := range exposure.Listeners {
			listeners[name] = append(listeners[name], parseNetworks(networks)...)
		}
		apiAllowList = append(apiAllowList, parseNetworks(exposure.APIAllowList)...)
	}
	if len(apiAllowList) > 0 {
		listeners[plan.KubernetesAPI] = apiAllowList
	}
	return listeners
}

// nodePortsAreOpen tells that the cluster runs on servers whose node ports Slipway does not filter.
func (f *finder) nodePortsAreOpen(resources []plan.Resource) bool {
	hasHosts := false
	for _, r := range resources {
		if server := f.Tables.Row(r.Type).Server; server != nil && server.FiltersNodePorts {
			return false
		}
		if r.Type == protocol.HostType {
			hasHosts = true
		}
	}
	return hasHosts
}

func (f *finder) exposureOf(r plan.Resource, nodePortsAreOpen bool) plan.Exposure {
	if r.Type == protocol.KindCluster {
		return kindExposure(r)
	}
	if r.Class() == serviceClass {
		return serviceExposure(r, nodePortsAreOpen)
	}
	if exposes := f.Tables.Row(r.Type).Exposes; exposes != nil {
		return exposes(r)
	}
	return plan.Exposure{}
}

var anyone = []string{config.AllIPv4.String()}

func kindExposure(cluster plan.Resource) plan.Exposure {
	type inputs struct{ PortMappings []config.PortMapping }
	listeners := map[string][]string{}
	for _, mapping := range plan.Inputs[inputs](cluster).PortMappings {
		if !mapping.ListenAddress.IsLoopback() {
			name := fmt.Sprintf("This machine's %s port %d", mapping.Protocol, mapping.HostPort)
			listeners[name] = anyone
		}
	}
	return plan.Exposure{Listeners: listeners}
}

func serviceExposure(service plan.Resource, nodePortsAreOpen bool) plan.Exposure {
	spec := plan.Inputs[struct{ Spec serviceSpec }](service).Spec
	isOpen := spec.Type == "LoadBalancer" || (spec.Type == "NodePort" && nodePortsAreOpen)
	if !isOpen {
		return plan.Exposure{}
	}
	sources := spec.LoadBalancerSourceRanges
	if len(parseNetworks(sources)) == 0 {
		sources = anyone
	}
	listeners := map[string][]string{}
	for _, port := range spec.Ports {
		name := fmt.Sprintf("The %s port %d of Service %s", cmp.Or(port.Protocol, "TCP"), port.Port, service.Name)
		listeners[name] = sources
	}
	return plan.Exposure{Listeners: listeners}
}

// joinsNetwork tells whether a change lets another network in: by a peering, a VPN, or the Tunnel component.
func (f *finder) joinsNetwork(c change.Change) bool {
	otherSide := f.row(c).JoinsNetworkBy
	if len(otherSide) > 0 {
		return c.Action == change.Create || c.Touches(otherSide...)
	}
	return isTunnel(c) && c.Action == change.Create
}

func isTunnel(c change.Change) bool {
	return c.Resource.Kind() == "Deployment" && strings.Contains(c.URN, "slipway:index:Tunnel$")
}

func nameOfWayIn(c change.Change) string {
	if isTunnel(c) {
		return "the Cloudflare Tunnel"
	}
	return kindAndName(c)
}

// addsSSHKey is false for a key that only moves in the list, or gets another comment.
func addsSSHKey(c change.Change) bool {
	hadAccess := map[string]bool{"": true}
	var added []string
	for _, field := range c.Fields {
		if field.Path[0] == "authorizedKeys" {
			hadAccess[withoutComment(field.Before)] = true
			added = append(added, withoutComment(field.After))
		}
	}
	return slices.ContainsFunc(added, func(key string) bool { return !hadAccess[key] })
}

// withoutComment returns the options and the key of a line of authorized_keys. It returns "" for nil.
func withoutComment(value any) string {
	if value == nil {
		return ""
	}
	line := fmt.Sprint(value)
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return line
	}
	return strings.Join(options, ",") + string(ssh.MarshalAuthorizedKey(key))
}

// findDeletedNetworkPolicies skips a policy whose namespace is deleted too, since its pods go with it.
func (f *finder) findDeletedNetworkPolicies() {
	deletedNamespaces := map[string]bool{}
	for _, c := range f.Changes {
		if c.Resource.Class() == namespaceClass && c.Action == change.Delete {
			deletedNamespaces[metadataOf(c.Resource).Name] = true
		}
	}
	policies := f.names(f.title, func(c change.Change) bool {
		if c.Resource.Class() != networkPolicyClass || c.Action != change.Delete {
			return false
		}
		return !deletedNamespaces[metadataOf(c.Resource).Namespace]
	})
	f.addList(Exposure, "Network policies are deleted while their pods stay", policies)
}
