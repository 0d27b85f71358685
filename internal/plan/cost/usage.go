package cost

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan"
)

// usage holds the quantity of each item, by its name in the table.
type usage map[string]float64

// billed has the inputs that decide a price, of any kind of resource.
type billed struct {
	Plan              string
	CPU, Mem          float64
	NodeCount         float64
	Template          disk
	NetworkInterfaces []nic
	disk

	CustomPlan, CloudNativePlan *struct {
		Cores, Memory, StorageSize float64
		StorageTier                string
	}
	Metadata struct{ Annotations map[string]string }
}

type nic struct{ Type, IPAddressFamily string }

type disk struct {
	Size float64
	Tier string
}

func (t *Table) usage(resources []plan.Resource) usage {
	u := usage{}
	for _, r := range resources {
		if !strings.HasPrefix(r.Type, "upcloud:") && r.Kind() != "Service" {
			continue
		}
		switch in := plan.Inputs[billed](r); r.Kind() {
		case "Server":
			t.addServers(u, 1, in)
		case "KubernetesNodeGroup":
			t.addServers(u, in.NodeCount, in.asServer())
		case "Storage":
			u.addDisk(in.Tier, in.Size)
		case "Loadbalancer":
			u["load balancer "+in.Plan]++
		case "Gateway":
			u["gateway "+in.Plan]++
		case "KubernetesCluster":
			u["managed Kubernetes "+in.Plan]++
		case "ManagedObjectStorage":
			u["object storage, first 250 GB"]++
		case "Service": // a managed cluster buys a load balancer for it
			var balancer struct{ Plan string }
			if json.Unmarshal([]byte(in.Metadata.Annotations[sdk.BalancerAnnotation]), &balancer) == nil {
				u["load balancer "+balancer.Plan]++
			}
		}
	}
	return u
}

// asServer describes one node of a managed cluster's group.
func (b billed) asServer() billed {
	if own := b.CustomPlan; own != nil {
		return billed{CPU: own.Cores, Mem: own.Memory, Template: disk{own.StorageSize, own.StorageTier}}
	}
	if own := b.CloudNativePlan; own != nil {
		return billed{Plan: b.Plan, Template: disk{own.StorageSize, own.StorageTier}}
	}
	return billed{Plan: b.Plan}
}

func (t *Table) addServers(u usage, count float64, s billed) {
	if count == 0 {
		return
	}
	if s.Plan == "" {
		u["CPU of a custom server"] += count * s.CPU
		u["GB of memory of a custom server"] += count * s.Mem / 1024
	} else {
		u["server "+s.Plan] += count
	}
	if s.Plan != "" && !(config.ServerPool{Plan: s.Plan}).IsCloudNative() {
		u.addDisk(s.Template.Tier, count*t.billedDisk(s.Plan, s.Template))
		return
	}
	u.addDisk(s.Template.Tier, count*s.Template.Size)
	if slices.Contains(s.NetworkInterfaces, nic{"public", "IPv4"}) {
		u["IPv4 address"] += count
	}
}

// billedDisk is the GB of a root disk that its plan does not include. A plan includes disk of one tier only.
func (t *Table) billedDisk(plan string, root disk) float64 {
	plan = strings.ToLower(plan)
	tier := t.includedTier[plan]
	if tier == "" && strings.HasPrefix(plan, "starter-") {
		tier = "standard"
	}
	included := t.IncludedDisk[plan]
	switch {
	case tier != "" && tier != root.Tier:
		return root.Size
	case included == nil:
		return 0
	}
	return root.Size - *included
}

func (u usage) addDisk(tier string, size float64) {
	if size > 0 {
		u["GB of "+tier+" disk"] += size
	}
}
