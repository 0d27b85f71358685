package advice

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/slipway-platform/slipway/config"
)

// UpCloud looks at the upcloud section by itself. managed is true for the uks provider.
func UpCloud(u config.UpCloud, managed bool) Warnings {
	var w Warnings
	// A private cloud has a zone of its own, which no list has.
	if u.PublicZone == "" {
		w.unknown("upcloud.zone", "zone", u.Zone, zones)
	} else if u.PublicZone != u.Zone && slices.Contains(zones, u.Zone) {
		w.addf("upcloud.publicZone", "is only for a private cloud, and %s is a public zone, so the load balancer "+
			"could not reach the network; remove it", u.Zone)
	}
	w.unknown("upcloud.publicZone", "zone", u.PublicZone, zones)
	w.unknown("upcloud.loadBalancer.plan", "plan", u.LoadBalancer.Plan, balancerPlans)
	w.unknown("upcloud.natPlan", "plan", u.NATPlan, gatewayPlans)
	w.unknown("upcloud.kubernetesPlan", "plan", u.KubernetesPlan, kubernetesPlans)
	w.serverPlan("upcloud.bastionPlan", u.BastionPlan)
	w.template("upcloud.template", u.Template)
	for name, pool := range u.Pools {
		w.serverPlan("upcloud.pools."+name+".plan", pool.Plan)
		w.template("upcloud.pools."+name+".template", pool.Template)
	}
	w.publicKeys("upcloud.sshKeys", u.SSHKeys)
	w.unusedAtUpCloud(u, managed)
	w.privateNetwork(u)
	if managed {
		w.managedNodes(u)
	} else {
		w.frontends(u)
	}
	return w
}

// unusedAtUpCloud warns of the keys that are set for something which the stack does not have.
func (w *Warnings) unusedAtUpCloud(u config.UpCloud, managed bool) {
	defaults, _ := config.Resolve("upcloud", config.UpCloud{})
	unused := func(key, missing string) {
		w.addf("upcloud."+key, "has no effect, as this stack has no %s; remove it", missing)
	}
	if u.BastionPlan != defaults.BastionPlan && (managed || u.Access == config.AccessPublic) {
		unused("bastionPlan", "bastion")
	}
	if u.NATPlan != defaults.NATPlan && len(u.AllGateways()) == len(u.Gateways) {
		unused("natPlan", "NAT gateway that Slipway adds")
	}
	if u.KubernetesPlan != defaults.KubernetesPlan && !managed {
		unused("kubernetesPlan", "managed control plane")
	}
	if u.Template != defaults.Template && managed {
		unused("template", "servers that Slipway makes")
	}
}

// mostManagedNodes has the limit of each plan of a managed cluster.
var mostManagedNodes = map[string]int{"dev-md": 30, "prod-md": 120}

func (w *Warnings) managedNodes(u config.UpCloud) {
	nodes := len(u.Nodes())
	if nodes == 0 {
		w.addf("upcloud.pools", "there is no node, so no add-on can start; give a pool a count")
	}
	if limit, isKnown := mostManagedNodes[u.KubernetesPlan]; isKnown && nodes > limit {
		w.addf("upcloud.kubernetesPlan", "%q is for %d nodes, not %d; use a larger plan", u.KubernetesPlan, limit, nodes)
	}
}

// What kubeadm demands of a control plane. The memory is in MB.
const (
	leastCores  = 2
	leastMemory = 1700
)

// sizeOf returns the cores and the memory in MB of a pool's servers. Both are 0 if they are not known.
func sizeOf(pool config.ServerPool) (cores, memory int) {
	if pool.Plan != "" {
		return sizeOfPlan(pool.Plan)
	}
	return pool.CPU, pool.Memory
}

// ClusterAtUpCloud looks at how a cluster suits its servers and their network. A managed cluster's settings must hold
// the networks that it gets.
func ClusterAtUpCloud(c config.Cluster, u config.UpCloud) Warnings {
	var w Warnings
	w.routesIntoCluster(c, u)
	if c.Kubeadm == nil {
		return w
	}
	for name, pool := range u.Pools {
		path := "upcloud.pools." + name
		cores, memory := sizeOf(pool)
		if cores == 0 || pool.Shape().Size() == 0 {
			continue
		}
		lacksCores := cores < leastCores && !ignores(*c.Kubeadm, "NumCPU")
		lacksMemory := memory < leastMemory && !ignores(*c.Kubeadm, "Mem")
		switch {
		case pool.Role == config.ControlPlane && (lacksCores || lacksMemory):
			w.addf(path, "kubeadm sets up no control plane with fewer than %d CPUs or %d MB, and these have %d and %d; "+
				"use a plan such as PREMIUM-2xCPU-4GB", leastCores, leastMemory, cores, memory)
		case pool.Role == config.Worker && lacksMemory:
			w.addf(path, "%d MB leaves almost nothing for pods beside the system and Cilium; use 2 GB or more", memory)
		case pool.Role == config.ControlPlane && pool.DiskTier == "hdd":
			w.addf(path+".diskTier", "hdd is too slow for etcd, which then keeps losing its leader; use maxiops")
		}
	}
	return w
}

// requests warns of a pod that is larger than every server.
func (w *Warnings) requests(path string, resources config.Resources, u config.UpCloud) {
	cpu, _ := resource.ParseQuantity(resources.Requests.CPU) // Resolved settings hold only valid amounts.
	bytes, _ := resource.ParseQuantity(resources.Requests.Memory)
	for _, pool := range u.Pools {
		cores, memory := sizeOf(pool)
		if cores == 0 || cpu.MilliValue() < int64(cores)*1000 && bytes.Value() < int64(memory)<<20 {
			return
		}
	}
	w.addf(path, "no server has %s CPUs and %s of memory to spare, so the pods never start; request less", &cpu, &bytes)
}
