package kubeadm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// fakeEngine calls the package in the order that Pulumi's engine does, on simulated hosts, and keeps a state like
// Pulumi's. That is a hundred times faster than the real engine. The tests under test/ show that the real one makes
// the same calls.
type fakeEngine struct {
	*hosts.World
	connection protocol.Connection

	// spec and bootstrap are the inputs of the last run.
	spec      protocol.ClusterSpec
	bootstrap *protocol.Bootstrap

	mu             sync.Mutex
	servers        map[string]*server
	serversCreated int
}

// server is the state of one server, and of the Host and the Node on it.
type server struct {
	member protocol.Member
	route  protocol.Route
	// host and node are the last inputs, and nil before the first.
	host       *protocol.Host
	node       *protocol.Node
	hostFailed bool
	nodeFailed bool
}

func (s *server) placement() protocol.Placement {
	labels := map[string]string{config.PoolLabel: "pool"}
	if s.member.Role == config.ControlPlane {
		labels[config.ControlPlaneKey] = ""
	}
	return protocol.Placement{
		Node:           config.Node{Name: s.member.Name, Role: s.member.Role, Labels: labels},
		Server:         s.member.Server,
		Route:          s.route,
		PrivateAddress: s.route.Address,
		Machine:        s.route.Address,
	}
}

func newIdentity() string {
	identity, err := pki.NewIdentity()
	if err != nil {
		panic(err)
	}
	text, err := json.Marshal(identity)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// sharedIdentity saves each test the time that an RSA key takes.
var sharedIdentity = sync.OnceValue(newIdentity)

func newEngine(t *testing.T) *fakeEngine {
	world := hosts.New(t)
	return &fakeEngine{
		World:   world,
		servers: map[string]*server{},
		connection: protocol.Connection{
			Identity:       sharedIdentity(),
			SSHKey:         world.PrivateKey,
			API:            endpoint,
			TimeoutSeconds: 2,
			DrainSeconds:   1,
			MaxUnavailable: 1,
		},
	}
}

// operate runs one operation on a Cluster of its own, as the plugin does.
func (e *fakeEngine) operate(operation func(context.Context, *kubeadm.Cluster) error) error {
	cluster, err := kubeadm.Open(e.connection, kubeadm.Env{Dial: e.Dial})
	if err != nil {
		return err
	}
	defer cluster.Close()
	return operation(context.Background(), cluster)
}

func (e *fakeEngine) specOf(stack stackFile) protocol.ClusterSpec {
	spec := protocol.ClusterSpec{Version: stack.version, Fixed: map[string]string{"endpoint": e.connection.API}}
	for _, name := range stack.nodes() {
		spec.Members = append(spec.Members, stack.member(name))
	}
	return spec
}

// up is `slipway up`: one run for each batch, and one for the rest.
func (e *fakeEngine) up(stack stackFile) error {
	e.Expect(e.connection.MaxUnavailable, stack.nodes()...)
	var previous []string
	for e.bootstrap != nil {
		batch, err := e.nextBatch(stack)
		// Before the first batch, it is left to the run to say what is wrong with the cluster.
		if err != nil && previous != nil {
			return err
		}
		if len(batch.Nodes) == 0 {
			break
		}
		if slices.Equal(batch.Nodes, previous) {
			return fmt.Errorf("no progress with %v", previous)
		}
		if err := e.run(stack, batch); err != nil {
			return err
		}
		previous = batch.Nodes
	}
	return e.run(stack, kubeadm.Batch{})
}

func (e *fakeEngine) nextBatch(stack stackFile) (kubeadm.Batch, error) {
	var batch kubeadm.Batch
	err := e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		var err error
		batch, err = cluster.NextBatch(ctx, e.specOf(stack))
		return err
	})
	return batch, err
}

// run is one run of the engine. With a batch, it leaves the held nodes alone and deletes nothing.
func (e *fakeEngine) run(stack stackFile, batch kubeadm.Batch) error {
	isHeld := func(name string) bool { return slices.Contains(batch.Held, name) }
	controlPlanes := slices.DeleteFunc(stack.controlPlanes(), isHeld)
	workers := slices.DeleteFunc(stack.workers(), isHeld)

	if err := e.updateSpec(e.specOf(stack)); err != nil {
		return err
	}
	prepare := func(name string) error { return e.prepareHost(stack, name) }
	if err := concurrently(slices.Concat(controlPlanes, workers), prepare); err != nil {
		return err
	}
	if err := e.updateBootstrap(stack); err != nil {
		return err
	}
	if err := e.reconcileNodes(stack, controlPlanes, workers); err != nil {
		return err
	}
	if len(batch.Nodes) > 0 {
		return nil
	}
	// The dropped nodes are all removed at once, as if no dependency ordered them.
	stays := func(name string) bool { return stack.generations[name] > 0 }
	dropped := slices.DeleteFunc(slices.Collect(maps.Keys(e.servers)), stays)
	return concurrently(dropped, e.removeServer)
}

func concurrently(names []string, do func(name string) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(names))
	for i, name := range names {
		group.Go(func() { errs[i] = do(name) })
	}
	group.Wait()
	return errors.Join(errs...)
}

func (e *fakeEngine) updateSpec(spec protocol.ClusterSpec) error {
	isEdit := e.spec.Version != "" && !reflect.DeepEqual(spec, e.spec)
	if isEdit {
		err := e.acceptSpec(spec)
		if err != nil && !errors.Is(err, kubeadm.ErrUnchecked) {
			return err
		}
	}
	e.spec = spec
	return nil
}

func (e *fakeEngine) acceptSpec(spec protocol.ClusterSpec) error {
	return e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error { return cluster.AcceptSpec(ctx, spec) })
}

func (e *fakeEngine) server(name string) *server {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.servers[name]
}

// serverFor creates a node's server if there is none.
func (e *fakeEngine) serverFor(member protocol.Member) *server {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.servers[member.Name] == nil {
		e.serversCreated++
		route := protocol.Route{Address: fmt.Sprint("10.0.0.", e.serversCreated), Port: 22, User: "ubuntu"}
		e.servers[member.Name] = &server{member: member, route: route}
		e.Add(member.Name, nil, route.Address)
	}
	return e.servers[member.Name]
}

func (e *fakeEngine) prepareHost(stack stackFile, name string) error {
	member := stack.member(name)
	old := e.server(name)
	if old != nil && old.member != member {
		if err := e.removeServer(name); err != nil {
			return err
		}
	}
	state := e.serverFor(member)
	in := protocol.Host{Member: member, Machine: state.route.Address, Prepare: true, Software: new(stack.software())}
	if !state.hostFailed && reflect.DeepEqual(&in, state.host) {
		return nil
	}
	return e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		route, err := cluster.PrepareHost(ctx, in, state.route)
		if route.Address != "" {
			state.route = route
		}
		state.host = &in
		state.hostFailed = err != nil
		return err
	})
}

func (e *fakeEngine) updateBootstrap(stack stackFile) error {
	in := protocol.Bootstrap{
		ClusterCheck: protocol.ClusterCheck{ClusterSpec: e.specOf(stack)},
		Setup:        stack.setup(config.ControlPlane),
	}
	for _, name := range stack.controlPlanes() {
		in.ControlPlanes = append(in.ControlPlanes, e.servers[name].placement())
	}
	var err error
	if e.bootstrap == nil {
		err = e.createCluster(in)
	} else if !reflect.DeepEqual(&in, e.bootstrap) {
		err = e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error { return cluster.UpdateSettings(ctx, in) })
	}
	if err != nil {
		return err
	}
	e.bootstrap = &in
	return nil
}

func (e *fakeEngine) createCluster(in protocol.Bootstrap) error {
	return e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		_, err := cluster.Bootstrap(ctx, in)
		return err
	})
}

// reconcileNodes does the control planes one after the other, and then all workers at once.
func (e *fakeEngine) reconcileNodes(stack stackFile, controlPlanes, workers []string) error {
	var settled map[string]bool
	listErr := e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		var err error
		settled, err = cluster.SettledNodes(ctx)
		return err
	})
	reconcileIfNeeded := func(name string) error {
		state := e.server(name)
		in := protocol.Node{Placement: state.placement(), Setup: stack.setup(state.member.Role)}
		isUnsettled := listErr == nil && !settled[name]
		if !isUnsettled && !state.nodeFailed && reflect.DeepEqual(&in, state.node) {
			return nil
		}
		err := e.reconcileNode(in)
		state.node = &in
		state.nodeFailed = err != nil
		return err
	}
	for _, name := range controlPlanes {
		if err := reconcileIfNeeded(name); err != nil {
			return err
		}
	}
	return concurrently(workers, reconcileIfNeeded)
}

func (e *fakeEngine) reconcileNode(in protocol.Node) error {
	return e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error { return cluster.ReconcileNode(ctx, in) })
}

// removeServer deletes a server's Node, then its Host, and then the server itself.
func (e *fakeEngine) removeServer(name string) error {
	state := e.server(name)
	return e.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
		if state.node != nil {
			member := state.member
			member.Address = state.route.Address
			if err := cluster.RemoveNode(ctx, member, state.route); err != nil {
				return err
			}
			state.node = nil
		}
		if err := cluster.ReleaseHost(ctx, *state.host, state.route); err != nil {
			return err
		}
		const forGood = true
		e.Stop(name, forGood)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.servers, name)
		return nil
	})
}
