package kubeadm_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// stack is a stack file. Control planes' names start with c.
type stack struct {
	version, flag, osUpdates string
	// nodes holds generations.
	nodes map[string]int
}

func stackOf(names ...string) stack {
	s := stack{version: "1.33.4", flag: "0", nodes: map[string]int{}}
	for _, name := range names {
		s.nodes[name] = 1
	}
	return s
}

func (s stack) edited(edit func(*stack)) stack {
	s.nodes = maps.Clone(s.nodes)
	edit(&s)
	return s
}

func isPlane(name string) bool { return name[0] == 'c' }

func (s stack) names(planes bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.nodes)), func(name string) bool { return isPlane(name) != planes })
}

func newIdentity() string {
	id, err := pki.NewIdentity()
	text, _ := json.Marshal(id)
	if err != nil {
		panic(err)
	}
	return string(text)
}

var identity = sync.OnceValue(newIdentity)

// engine calls the package in the order that Pulumi does, with a state like Pulumi's, at a hundredth of the cost.
// The tests under test/ show that the real one does the same.
type engine struct {
	*hosts.World
	reach protocol.Connection

	mu        sync.Mutex
	servers   map[string]*server
	serial    int
	outline   protocol.ClusterSpec
	bootstrap *protocol.Bootstrap
	uid       string
}

type server struct {
	member     protocol.Member
	route      protocol.Route
	host       *protocol.Host
	node       *protocol.Node
	hostFailed bool
	nodeFailed bool
}

func newEngine(t *testing.T) *engine {
	world := hosts.New(t)
	return &engine{World: world, servers: map[string]*server{}, reach: protocol.Connection{
		Identity: identity(), SSHKey: world.PrivateKey, API: hosts.Balancer + ":6443", TimeoutSeconds: 2, DrainSeconds: 1, MaxUnavailable: 1,
	}}
}

func (e *engine) on(do func(context.Context, *kubeadm.Cluster) error) error {
	c, err := kubeadm.Open(e.reach, kubeadm.Env{Dial: e.Dial})
	if err != nil {
		return err
	}
	defer c.Close()
	return do(context.Background(), c)
}

func (s stack) member(name string) protocol.Member {
	m := protocol.Member{Name: name, Role: config.Worker, Server: fmt.Sprint("generation ", s.nodes[name])}
	if isPlane(name) {
		m.Role = config.ControlPlane
	}
	return m
}

func (s stack) setup(plane bool) protocol.Setup {
	files := map[string]protocol.File{}
	for name, path := range downloads.Paths(s.version, "amd64") {
		files[name] = protocol.File{URL: "https://" + path, SHA256: downloads.Checksum(path)}
	}
	setup := protocol.Setup{
		Endpoint: hosts.Balancer + ":6443", OSUpdates: s.osUpdates, Software: protocol.Software{Version: s.version, Files: map[string]map[string]protocol.File{"amd64": files}},
	}
	if plane {
		setup.PublicName, setup.ControlPlane = hosts.Balancer, &protocol.ControlPlane{Name: "test", APIServerArgs: map[string]string{"v": s.flag}}
	}
	return setup
}

func (s *server) place() protocol.Placement {
	node := config.Node{Name: s.member.Name, Role: s.member.Role, Labels: map[string]string{config.PoolLabel: "pool"}}
	if isPlane(node.Name) {
		node.Labels[config.ControlPlaneKey] = ""
	}
	return protocol.Placement{Node: node, Server: s.member.Server, Route: s.route, PrivateAddress: s.route.Address, Machine: s.route.Address}
}

func together(names []string, do func(string) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(names))
	for i, name := range names {
		group.Go(func() { errs[i] = do(name) })
	}
	group.Wait()
	return errors.Join(errs...)
}

func inTurn(names []string, do func(string) error) error {
	for _, name := range names {
		if err := do(name); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) server(name string) *server {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.servers[name]
}

func (e *engine) wanted(s stack) protocol.ClusterSpec {
	wanted := protocol.ClusterSpec{Version: s.version, Fixed: map[string]string{"endpoint": e.reach.API}}
	for _, name := range slices.Concat(s.names(true), s.names(false)) {
		wanted.Members = append(wanted.Members, s.member(name))
	}
	return wanted
}

// up is `slipway up`: one run for each batch, and one for the rest.
func (e *engine) up(s stack) error {
	e.Expect(e.reach.MaxUnavailable, slices.Collect(maps.Keys(s.nodes))...)
	var last []string
	for e.bootstrap != nil {
		var batch kubeadm.Batch
		err := e.on(func(ctx context.Context, c *kubeadm.Cluster) (err error) {
			batch, err = c.NextBatch(ctx, e.wanted(s))
			return err
		})
		if err != nil && last != nil {
			return err
		}
		if len(batch.Nodes) == 0 {
			break
		}
		if slices.Equal(batch.Nodes, last) {
			return fmt.Errorf("no progress with %v", last)
		}
		if err := e.run(s, batch); err != nil {
			return err
		}
		last = batch.Nodes
	}
	return e.run(s, kubeadm.Batch{})
}

// run is one run of the engine. With a batch, it leaves the held nodes alone and deletes nothing.
func (e *engine) run(s stack, batch kubeadm.Batch) error {
	held := func(name string) bool { return slices.Contains(batch.Held, name) }
	planes, workers := slices.DeleteFunc(s.names(true), held), slices.DeleteFunc(s.names(false), held)
	all, wanted := slices.Concat(planes, workers), e.wanted(s)
	if e.outline.Version != "" && !reflect.DeepEqual(wanted, e.outline) {
		if err := e.on(func(ctx context.Context, c *kubeadm.Cluster) error { return c.AcceptSpec(ctx, wanted) }); err != nil && !errors.Is(err, kubeadm.ErrUnchecked) {
			return err
		}
	}
	e.outline = wanted
	if err := together(all, func(name string) error { return e.prepare(s, name) }); err != nil {
		return err
	}
	if err := e.follow(s, wanted); err != nil {
		return err
	}
	var settled map[string]bool
	silent := e.on(func(ctx context.Context, c *kubeadm.Cluster) (err error) {
		settled, err = c.SettledNodes(ctx)
		return err
	})
	reconcile := func(name string) error { return e.reconcile(s, name, silent == nil && !settled[name]) }
	if err := inTurn(planes, reconcile); err != nil {
		return err
	}
	if err := together(workers, reconcile); err != nil || len(batch.Nodes) > 0 {
		return err
	}
	// All at once, as if no edge ordered them.
	return together(slices.DeleteFunc(slices.Collect(maps.Keys(e.servers)), func(name string) bool { return s.nodes[name] > 0 }), e.remove)
}

func (e *engine) prepare(s stack, name string) error {
	if old := e.server(name); old != nil && old.member != s.member(name) {
		if err := e.remove(name); err != nil {
			return err
		}
	}
	e.mu.Lock()
	if e.servers[name] == nil {
		e.serial++
		e.servers[name] = &server{member: s.member(name), route: protocol.Route{Address: fmt.Sprint("10.0.0.", e.serial), Port: 22, User: "ubuntu"}}
		e.Add(name, nil, e.servers[name].route.Address)
	}
	state := e.servers[name]
	e.mu.Unlock()
	in := protocol.Host{Member: state.member, Machine: state.route.Address, Prepare: true, Software: new(s.setup(false).Software)}
	if !state.hostFailed && reflect.DeepEqual(&in, state.host) {
		return nil
	}
	return e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		route, err := c.PrepareHost(ctx, in, state.route)
		state.route, state.host, state.hostFailed = cmp.Or(route, state.route), &in, err != nil
		return err
	})
}

func (e *engine) follow(s stack, wanted protocol.ClusterSpec) error {
	in := protocol.Bootstrap{ClusterCheck: protocol.ClusterCheck{ClusterSpec: wanted}, Setup: s.setup(true)}
	for _, name := range s.names(true) {
		in.ControlPlanes = append(in.ControlPlanes, e.servers[name].place())
	}
	return e.on(func(ctx context.Context, c *kubeadm.Cluster) (err error) {
		if e.bootstrap == nil {
			e.uid, err = c.Bootstrap(ctx, in)
		} else if !reflect.DeepEqual(&in, e.bootstrap) {
			err = c.UpdateSettings(ctx, in)
		}
		if err == nil {
			e.bootstrap = &in
		}
		return err
	})
}

func (e *engine) reconcile(s stack, name string, unsettled bool) error {
	state := e.server(name)
	in := protocol.Node{Placement: state.place(), Setup: s.setup(isPlane(name))}
	if !unsettled && !state.nodeFailed && reflect.DeepEqual(&in, state.node) {
		return nil
	}
	err := e.on(func(ctx context.Context, c *kubeadm.Cluster) error { return c.ReconcileNode(ctx, in) })
	state.node, state.nodeFailed = &in, err != nil
	return err
}

func (e *engine) remove(name string) error {
	state := e.server(name)
	return e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		if state.node != nil {
			member := state.member
			member.Address = state.route.Address
			if err := c.RemoveNode(ctx, member, state.route); err != nil {
				return err
			}
			state.node = nil
		}
		if err := c.ReleaseHost(ctx, *state.host, state.route); err != nil {
			return err
		}
		e.Stop(name, true)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.servers, name)
		return nil
	})
}

// assertIs checks that the cluster is what a stack says, but for its dead.
func (e *engine) assertIs(t *testing.T, s stack, dead map[string]bool) {
	t.Helper()
	assert.Equal(t, s.names(true), e.Voters())
	nodes := e.Nodes()
	assert.Equal(t, slices.Sorted(maps.Keys(s.nodes)), slices.Sorted(maps.Keys(nodes)))
	for name, node := range nodes {
		assert.Equal(t, "v"+s.version, node.Status.NodeInfo.KubeletVersion, name)
		assert.False(t, node.Spec.Unschedulable, name)
		if in := e.servers[name]; in != nil && !dead[name] {
			assert.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
				drift, err := c.Drift(ctx, *in.node)
				assert.Empty(t, drift, name)
				return err
			}))
		}
	}
}

// did lists the hosts of one kind of entry in a log.
func did(log []string, what string) (hosts []string) {
	for _, entry := range log {
		if name, ok := strings.CutSuffix(entry, " "+what); ok {
			hosts = append(hosts, name)
		}
	}
	return hosts
}
