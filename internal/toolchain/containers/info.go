package containers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// Info is what an engine says about itself.
type Info struct {
	Engine   Engine
	Rootless bool
	// Memory is that of the machine or virtual machine that runs the containers, in bytes. Zero means unknown.
	Memory int64
}

// Info asks the engine about itself.
func (e Engine) Info(ctx context.Context) (Info, error) {
	format := "{{json .}}"
	if e == Podman {
		format = "json"
	}
	text, err := e.run(ctx, probeTimeout, "info", "--format", format)
	if err != nil {
		return Info{}, err
	}
	// Docker answers with the first two fields, and Podman with the last.
	var answer struct {
		MemTotal        int64    `json:"MemTotal"`
		SecurityOptions []string `json:"SecurityOptions"`
		Host            struct {
			MemTotal int64 `json:"memTotal"`
			Security struct {
				Rootless bool `json:"rootless"`
			} `json:"security"`
		} `json:"host"`
	}
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		return Info{}, fmt.Errorf("reading what `%s info` says: %w", e, err)
	}
	return Info{
		Engine:   e,
		Rootless: answer.Host.Security.Rootless || slices.Contains(answer.SecurityOptions, "name=rootless"),
		Memory:   max(answer.MemTotal, answer.Host.MemTotal),
	}, nil
}

// CheckCNI refuses a network plugin that cannot start in this engine's containers.
func (i Info) CheckCNI(cni config.CNI) error {
	if !i.Rootless || cni != config.CNICilium {
		return nil
	}
	return fmt.Errorf("cluster.cni: %q cannot start in rootless %s, whose containers may not mount the BPF file "+
		"system; set `cni: kindnet` under slipway:cluster, or use an engine that runs as root", cni, i.Engine)
}

// CheckMemory returns a warning if the engine has less than a cluster of these nodes needs with the platform on it.
// docs/clusters.md derives the figures.
func (i Info) CheckMemory(nodes []config.Node) (warning string) {
	const gib = 1 << 30
	// All figures are in GiB.
	const platform, eachNode, eachControlPlane = 1, 1, 2
	needed := platform + eachNode*len(nodes) + eachControlPlane*config.CountControlPlanes(nodes)
	has := float64(i.Memory) / gib
	// A machine reports up to a tenth less than it was given.
	if i.Memory == 0 || has >= 0.9*float64(needed) {
		return ""
	}
	return fmt.Sprintf("%s has %.1f GiB of memory, and this cluster needs about %d GiB, so pods may be killed or "+
		"never start. Give the engine more, or use fewer nodes.", i.Engine, has, needed)
}
