// Package hosts simulates servers behind real SSH, etcd and Kubernetes protocols. It executes nothing: it reads
// which step it is sent and changes a model. It notes each thing done to it that would harm a real cluster.
package hosts

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/config"
)

// World is a network of hosts with at most one cluster. Its test fails if that cluster was harmed.
type World struct {
	// PrivateKey logs in to the hosts that were added without keys.
	PrivateKey string
	// StepTime is how long each step that changes a host takes. Set it before the first step runs.
	StepTime  time.Duration
	publicKey string

	mu       sync.Mutex
	hosts    map[string]*Host
	serial   int
	log      []string
	commands []string
	harms    []string
	fault    func(host, step string) Fault
	closers  []func()

	cluster *cluster
	// balancers are the names at which a load balancer answers.
	balancers map[string]bool
	// upstream, if set, answers the requests that use the stack's kubeconfig.
	upstream     *upstream
	mostCordoned int
	serving      serving
}

// Host is one server. The world's lock guards it.
type Host struct {
	world         *World
	name, address string
	signer        ssh.Signer
	machineID     string
	boot          int
	dead          bool
	conns         []net.Conn
	keys          []string
	// busy lets the host run only one step at a time.
	busy sync.Mutex

	files     map[string]string
	downloads map[string]string
	// kubelet is the installed version, and software the installed fingerprint.
	kubelet, software string
	joined, etcdData  bool
	// version and settings describe the host's control plane. They are empty on a worker.
	version, settings string
	apiStopped        bool
	// restarting is set while Slipway has the host down for a restart.
	restarting bool
	services   map[string]*service
}

// New makes an empty world.
func New(t testing.TB) *World {
	t.Helper()
	signer, private := newKey()
	w := &World{
		PrivateKey: private,
		publicKey:  authorized(signer.PublicKey()),
		hosts:      map[string]*Host{},
		balancers:  map[string]bool{Balancer: true},
		serving:    serving{isControlPlane: map[string]bool{}, mostOut: map[config.Role]int{}},
	}
	t.Cleanup(func() {
		w.mu.Lock()
		closers, harms := w.closers, w.harms
		for _, h := range w.hosts {
			h.hangUp()
		}
		w.mu.Unlock()
		for _, stop := range closers {
			stop()
		}
		assert.Empty(t, harms, "what would have harmed a real cluster")
	})
	return w
}

// Balancer is a name at which the load balancer answers.
const Balancer = "api.hosts.test"

func newKey() (ssh.Signer, string) {
	_, private, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(private)
	block, _ := ssh.MarshalPrivateKey(private, "")
	return signer, string(pem.EncodeToMemory(block))
}

func authorized(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func locked[T any](w *World, get func() T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return get()
}

func (w *World) do(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// Add puts a blank host with a new host key at the addresses, of which the first is its private one. Any host that
// had one of them is killed.
func (w *World) Add(name string, keys []string, addresses ...string) {
	w.do(func() {
		w.serial++
		signer, _ := newKey()
		h := &Host{
			world:     w,
			name:      name,
			address:   addresses[0],
			signer:    signer,
			machineID: fmt.Sprintf("%032x", w.serial),
			keys:      keys,
			files:     map[string]string{},
			downloads: map[string]string{},
			services:  map[string]*service{},
		}
		if len(keys) == 0 {
			h.keys = []string{w.publicKey}
		}
		for _, address := range addresses {
			if old := w.hosts[address]; old != nil {
				old.kill()
			}
			w.hosts[address] = h
		}
	})
}

// named returns the latest host of that name.
func (w *World) named(name string) *Host {
	var found *Host
	for _, h := range w.hosts {
		if h.name == name && (found == nil || h.machineID > found.machineID) {
			found = h
		}
	}
	return found
}

func (h *Host) hangUp() {
	for _, conn := range h.conns {
		_ = conn.Close()
	}
	h.conns = nil
}

func (h *Host) kill() {
	h.dead = true
	h.hangUp()
}

// Kill makes hosts fail.
func (w *World) Kill(names ...string) {
	w.do(func() {
		for _, name := range names {
			w.named(name).kill()
		}
	})
}

// Boot starts a host again, with its disk.
func (w *World) Boot(name string) {
	w.do(func() {
		h := w.named(name)
		h.dead = false
		h.restarting = false
		h.boot++
		h.register()
	})
}

// Stop stops a server, as a cloud does when Slipway asks. With forGood, the server is deleted.
func (w *World) Stop(name string, forGood bool) {
	w.do(func() {
		h := w.named(name)
		w.log = append(w.log, name+" stop")
		if w.cluster != nil && !w.cluster.destroying {
			h.checkDrained("stopped")
			h.disrupt("stopping", !forGood, func() {
				h.restarting = !forGood
				h.kill()
			})
		}
		h.kill()
	})
}

// ChangeKey gives a host another host key, which is what a client sees if its connection is intercepted.
func (w *World) ChangeKey(name string) { w.do(func() { w.named(name).signer, _ = newKey() }) }

// HostKey returns a host's public key.
func (w *World) HostKey(name string) string {
	return locked(w, func() string { return authorized(w.named(name).signer.PublicKey()) })
}

// Keys returns a host's authorized keys.
func (w *World) Keys(name string) []string {
	return locked(w, func() []string { return slices.Clone(w.named(name).keys) })
}

// Files returns what was written on a host.
func (w *World) Files(name string) map[string]string {
	return locked(w, func() map[string]string { return maps.Clone(w.named(name).files) })
}

// AddBalancer lets the load balancer answer at another name.
func (w *World) AddBalancer(name string) { w.do(func() { w.balancers[name] = true }) }

// Log returns and forgets what changed, in order, as "c1 join" and the like.
func (w *World) Log() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	log := w.log
	w.log = nil
	return log
}

// Commands returns and forgets the command lines that hosts were sent, each after its host's name.
func (w *World) Commands() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	commands := w.commands
	w.commands = nil
	return commands
}

func (w *World) harm(format string, args ...any) {
	w.harms = append(w.harms, fmt.Sprintf(format, args...))
}

// Fault is what goes wrong with a step.
type Fault int

// The faults.
const (
	None Fault = iota
	// Fail exits with an error before anything is done.
	Fail
	// Half exits with an error when part is done.
	Half
	// CutBefore drops the connection, and the step never starts.
	CutBefore
	// CutAfter drops the connection, and the step goes on.
	CutAfter
	// Late fails a control plane's join after its etcd member became a voter, but before its kubelet registers.
	Late
)

// Inject decides the fault of each step. It runs under the world's lock. Requests that change the cluster are steps
// too, of the host "api" or "etcd".
func (w *World) Inject(fault func(host, step string) Fault) { w.do(func() { w.fault = fault }) }

func (w *World) faultOf(host, step string) Fault {
	if w.fault == nil {
		return None
	}
	return w.fault(host, step)
}
