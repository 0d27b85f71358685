package kubeadm_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

const endpoint = hosts.Balancer + ":6443"

// stackFile is the little of a stack file that these tests edit.
type stackFile struct {
	version, osUpdates string
	// apiServerFlag is the value of one flag, and stands for any setting of the control plane.
	apiServerFlag string
	// generations has an entry for each node. The names of control planes start with c.
	generations map[string]int
}

func stackOf(names ...string) stackFile {
	stack := stackFile{version: "1.33.4", apiServerFlag: "0", generations: map[string]int{}}
	for _, name := range names {
		stack.generations[name] = 1
	}
	return stack
}

func (s stackFile) clone() stackFile {
	s.generations = maps.Clone(s.generations)
	return s
}

func (s stackFile) withVersion(version string) stackFile {
	edited := s.clone()
	edited.version = version
	return edited
}

func (s stackFile) without(names ...string) stackFile {
	edited := s.clone()
	for _, name := range names {
		delete(edited.generations, name)
	}
	return edited
}

// rebuilt raises the generation of the named nodes, or of all nodes if none is named.
func (s stackFile) rebuilt(names ...string) stackFile {
	if len(names) == 0 {
		names = s.nodes()
	}
	edited := s.clone()
	for _, name := range names {
		edited.generations[name]++
	}
	return edited
}

func isControlPlane(name string) bool { return name[0] == 'c' }

func isWorker(name string) bool { return !isControlPlane(name) }

// nodes returns the sorted names, which puts the control planes first.
func (s stackFile) nodes() []string { return slices.Sorted(maps.Keys(s.generations)) }

func (s stackFile) controlPlanes() []string { return slices.DeleteFunc(s.nodes(), isWorker) }

func (s stackFile) workers() []string { return slices.DeleteFunc(s.nodes(), isControlPlane) }

func (s stackFile) member(name string) protocol.Member {
	member := protocol.Member{Name: name, Role: config.Worker, Server: fmt.Sprint("generation ", s.generations[name])}
	if isControlPlane(name) {
		member.Role = config.ControlPlane
	}
	return member
}

func (s stackFile) software() protocol.Software {
	files := map[string]protocol.File{}
	for name, path := range downloads.Paths(s.version, "amd64") {
		files[name] = protocol.File{URL: "https://" + path, SHA256: downloads.Checksum(path)}
	}
	return protocol.Software{Version: s.version, Files: map[string]map[string]protocol.File{"amd64": files}}
}

func (s stackFile) setup(role config.Role) protocol.Setup {
	setup := protocol.Setup{Endpoint: endpoint, OSUpdates: s.osUpdates, Software: s.software()}
	if role == config.ControlPlane {
		setup.PublicName = hosts.Balancer
		setup.ControlPlane = &protocol.ControlPlane{Name: "test", APIServerArgs: map[string]string{"v": s.apiServerFlag}}
	}
	return setup
}
