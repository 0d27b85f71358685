package upcloud

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan"
)

// This file says what UpCloud bills each resource for. The prices are in prices.go.

const (
	customCPUItem    = "CPU of a custom server"
	customMemoryItem = "GB of memory of a custom server"
	ipv4Item         = "IPv4 address"
	megabytesPerGB   = 1024
)

func serverItem(serverPlan string) string { return "server " + serverPlan }

func diskItem(tier string) string { return "GB of " + tier + " disk" }

// server has the inputs that decide a server's price. It has either a Plan, or CPU and Mem.
type server struct {
	Plan string
	CPU  float64
	// Mem is in MB.
	Mem float64
	// Template is the root disk.
	Template          disk
	NetworkInterfaces []networkInterface
}

type disk struct {
	// Size is in GB.
	Size float64
	Tier string
}

type networkInterface struct {
	Type            string
	IPAddressFamily string
}

func billServer(r plan.Resource, bill *plan.Bill) {
	plan.Inputs[server](r).addTo(bill, 1)
}

func billStorage(r plan.Resource, bill *plan.Bill) {
	storage := plan.Inputs[disk](r)
	bill.Add(diskItem(storage.Tier), storage.Size)
}

// billNodeGroup bills the nodes of a managed cluster as the servers that they are.
func billNodeGroup(r plan.Resource, bill *plan.Bill) {
	type size struct {
		Cores       float64
		Memory      float64
		StorageSize float64
		StorageTier string
	}
	type inputs struct {
		Plan            string
		NodeCount       float64
		CustomPlan      *size
		CloudNativePlan *size
	}
	group := plan.Inputs[inputs](r)
	node := server{Plan: group.Plan}
	switch {
	case group.CustomPlan != nil:
		node = server{CPU: group.CustomPlan.Cores, Mem: group.CustomPlan.Memory}
		node.Template = disk{Size: group.CustomPlan.StorageSize, Tier: group.CustomPlan.StorageTier}
	case group.CloudNativePlan != nil:
		node.Template = disk{Size: group.CloudNativePlan.StorageSize, Tier: group.CloudNativePlan.StorageTier}
	}
	node.addTo(bill, group.NodeCount)
}

// billService counts the load balancer that a managed cluster buys for a Service.
func billService(service plan.Resource, bill *plan.Bill) {
	type inputs struct {
		Metadata struct{ Annotations map[string]string }
	}
	annotation := plan.Inputs[inputs](service).Metadata.Annotations[sdk.BalancerAnnotation]
	var balancer struct{ Plan string }
	if err := json.Unmarshal([]byte(annotation), &balancer); err == nil {
		bill.Add("load balancer "+balancer.Plan, 1)
	}
}

// addTo bills a number of equal servers.
func (s server) addTo(bill *plan.Bill, count float64) {
	if s.Plan == "" {
		bill.Add(customCPUItem, count*s.CPU)
		bill.Add(customMemoryItem, count*s.Mem/megabytesPerGB)
	} else {
		bill.Add(serverItem(s.Plan), count)
	}

	// All plans but the cloud native ones include an address and some disk.
	isCloudNative := config.ServerPool{Plan: s.Plan}.IsCloudNative()
	if s.Plan != "" && !isCloudNative {
		bill.Add(diskItem(s.Template.Tier), count*s.diskBeyondPlan(bill))
		return
	}
	bill.Add(diskItem(s.Template.Tier), count*s.Template.Size)
	if slices.Contains(s.NetworkInterfaces, networkInterface{Type: "public", IPAddressFamily: "IPv4"}) {
		bill.Add(ipv4Item, count)
	}
}

// diskBeyondPlan returns the GB of the root disk that the plan does not include. A plan includes disk of one tier
// only. A plan that no price list has is taken to include all of the disk.
func (s server) diskBeyondPlan(bill *plan.Bill) float64 {
	included, isListed := bill.IncludedDisk(s.Plan)
	if included.Tier == "" && strings.HasPrefix(strings.ToUpper(s.Plan), "STARTER-") {
		included.Tier = "standard"
	}
	switch {
	case included.Tier != "" && included.Tier != s.Template.Tier:
		return s.Template.Size
	case !isListed:
		return 0
	}
	return s.Template.Size - included.GB
}
