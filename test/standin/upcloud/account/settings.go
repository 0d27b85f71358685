package account

import (
	"fmt"
	"maps"
	"slices"
)

// Settings are all that a test can change about an Account.
type Settings struct {
	// Tokens maps each token to its user, and Passwords each user to its password.
	Tokens, Passwords map[string]string
	// Permissions are those of sub-accounts. The main account has every wildcard.
	Permissions []Permission
	Zones       []string
	// PrivateClouds are further zones.
	PrivateClouds []string
	// Plans are those of servers, by name.
	Plans                                        map[string]Plan
	BalancerPlans, GatewayPlans, KubernetesPlans []string
	// Templates maps each UUID to its title.
	Templates map[string]string
	// Prices maps UpCloud's name of each item to its price in every zone. A new Account has none, so that a preview
	// shows the same cost as an offline plan.
	Prices   map[string]Price
	Currency string
	// Failing maps a path, such as /1.3/plan, to the status with which it fails.
	Failing map[string]int
}

// Permission lets a user reach one thing of a type, or with the target "*" all of them.
type Permission struct {
	User, Type, Target string
	// Storage extends a right to a server to its disks.
	Storage bool
}

// Plan is a size of server, with the root disk that comes with it.
type Plan struct {
	Cores, MemoryMB, DiskGB int
	DiskTier                string
}

// Price is in cents for an hour of Amount units.
type Price struct {
	Amount int     `json:"amount"`
	Price  float64 `json:"price"`
}

// The templates of a new Account.
const (
	Ubuntu = "Ubuntu Server 24.04 LTS (Noble Numbat)"
	Debian = "Debian GNU/Linux 12 (Bookworm)"
)

// RecordedPrices are a part of the list that UpCloud gave in 2020.
func RecordedPrices() map[string]Price {
	return map[string]Price{
		"ipv4_address":          {1, 0.336},
		"server_core":           {1, 1.12},
		"server_memory":         {256, 0.14},
		"server_plan_1xCPU-1GB": {1, 0.744},
		"server_plan_2xCPU-4GB": {1, 2.9761},
		"server_plan_4xCPU-8GB": {1, 5.9523},
		"storage_hdd":           {1, 0.0078},
		"storage_maxiops":       {1, 0.031},
	}
}

func defaults() Settings {
	s := Settings{
		Tokens:      map[string]string{Token: MainUser},
		Passwords:   map[string]string{SubUser: SubPassword},
		Permissions: wildcards(SubUser, "server", "storage", "network"),
		Zones:       []string{"de-fra1", "fi-hel1", "fi-hel2", "nl-ams1"},
		Plans:       map[string]Plan{},
		Templates: map[string]string{
			"01000000-0000-4000-8000-000030240200": Ubuntu,
			"01000000-0000-4000-8000-000020070100": Debian,
		},
		BalancerPlans:   []string{"development", "essentials", "production-small"},
		GatewayPlans:    []string{"advanced", "development", "essentials", "production", "standard"},
		KubernetesPlans: []string{"dev-md", "prod-md", "prod-md-ha"},
		Currency:        "EUR",
		Failing:         map[string]int{},
	}
	// The recording has only the plans without a prefix. The others' sizes are a guess.
	families := map[string]Plan{
		"":             {DiskGB: 50, DiskTier: "maxiops"},
		"PREMIUM-":     {DiskGB: 50, DiskTier: "maxiops"},
		"STARTER-":     {DiskGB: 30, DiskTier: "standard"},
		"CLOUDNATIVE-": {},
	}
	sizes := []struct{ cores, memoryGB int }{{1, 1}, {1, 2}, {2, 4}, {2, 8}, {4, 8}, {4, 16}, {8, 32}}
	for prefix, plan := range families {
		for _, size := range sizes {
			plan.Cores = size.cores
			plan.MemoryMB = size.memoryGB * 1024
			s.Plans[fmt.Sprintf("%s%dxCPU-%dGB", prefix, size.cores, size.memoryGB)] = plan
		}
	}
	return s
}

func wildcards(user string, types ...string) []Permission {
	var all []Permission
	for _, kind := range types {
		all = append(all, Permission{User: user, Type: kind, Target: "*"})
	}
	return all
}

func named(names []string) []object {
	list := []object{}
	for _, name := range names {
		list = append(list, object{"name": name})
	}
	return list
}

func (s *Settings) zones() []object {
	list := []object{}
	for _, id := range s.Zones {
		list = append(list, object{"id": id, "description": id, "public": "yes"})
	}
	for _, id := range s.PrivateClouds {
		list = append(list, object{"id": id, "description": id, "public": "no"})
	}
	return list
}

func (s *Settings) plans() []object {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.Plans)) {
		p := s.Plans[name]
		entry := object{
			"name":               name,
			"core_number":        p.Cores,
			"memory_amount":      p.MemoryMB,
			"public_traffic_out": 1024,
			"storage_size":       p.DiskGB,
			"storage_tier":       nil,
		}
		if p.DiskTier != "" {
			entry["storage_tier"] = p.DiskTier
		}
		list = append(list, entry)
	}
	return list
}

func (s *Settings) templates() []object {
	list := []object{}
	for _, uuid := range slices.Sorted(maps.Keys(s.Templates)) {
		list = append(list, object{
			"uuid":          uuid,
			"title":         s.Templates[uuid],
			"type":          "template",
			"template_type": "cloud-init",
			"access":        "public",
			"license":       0,
			"size":          4,
			"state":         "online",
		})
	}
	return list
}

// permissions follows UpCloud's API reference: the main account sees everyone's, and a sub-account its own.
func (s *Settings) permissions(user string) []object {
	ofMain := wildcards(MainUser, "router", "server", "storage", "managed_loadbalancer", "network")
	list := []object{}
	for _, p := range slices.Concat(s.Permissions, ofMain) {
		if user != MainUser && p.User != user {
			continue
		}
		entry := object{"user": p.User, "target_type": p.Type, "target_identifier": p.Target}
		if p.Storage {
			entry["options"] = object{"storage": "yes"}
		}
		list = append(list, entry)
	}
	return list
}

func (s *Settings) prices() object {
	zones := []object{}
	for _, name := range s.Zones {
		zone := object{"name": name}
		for item, price := range s.Prices {
			zone[item] = price
		}
		zones = append(zones, zone)
	}
	return object{"currency": s.Currency, "zone": zones}
}
