package kubeadm

import (
	"crypto/rand"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Env is what the caller provides for an operation. The zero Env uses the real network and reports nothing.
type Env struct {
	// Dial opens every connection. It is nil for the real network.
	Dial sshclient.Dialer
	// Progress and Warn receive messages for the user. Both may be nil.
	Progress, Warn func(message string)
	// Began is when the run began, by default now. If work on a node has failed since then, no other node is taken
	// out of service.
	Began time.Time
}

// Cluster is the way in to the package: its methods are the operations, and its fields are the parts that they are
// made of. Use one Cluster for one operation, and close it afterwards.
type Cluster struct {
	limits *limits
	report reporter
	files  renderer

	apiDialer *apiDialer
	// api repeats each request while a load balancer fails over. apiOnce gives up after one attempt.
	api, apiOnce apiClient
	hosts        *hostDialer

	probe      *controlPlaneProbe
	membership *membership
	backups    *backups

	lease   *maintenanceLease
	budget  *disruptionBudget
	drainer *drainer
}

// Open sets up a Cluster. It opens no connection until an operation needs one.
func Open(connection protocol.Connection, env Env) (*Cluster, error) {
	identity, err := pki.Parse(connection.Identity)
	if err != nil {
		return nil, err
	}
	apiTLS, err := identity.CA.ClientTLS()
	if err != nil {
		return nil, err
	}
	etcdTLS, err := identity.EtcdCA.ClientTLS()
	if err != nil {
		return nil, err
	}
	if env.Began.IsZero() {
		env.Began = time.Now()
	}

	c := &Cluster{
		limits:    limitsOf(connection),
		report:    reporter{progress: env.Progress, warn: env.Warn},
		apiDialer: &apiDialer{tls: apiTLS},
	}
	c.files = renderer{identity: identity, limits: c.limits}
	c.api, err = c.apiDialer.endpoint(connection.API, env.Dial, 2*c.limits.livenessTimeout())
	if err != nil {
		return nil, err
	}
	c.apiOnce, err = c.apiDialer.endpoint(connection.API, env.Dial, noRetries)
	if err != nil {
		return nil, err
	}
	c.hosts = &hostDialer{
		dial:       env.Dial,
		privateKey: connection.SSHKey,
		clusterID:  identity.Fingerprint(),
		limits:     c.limits,
		report:     c.report,
	}

	c.probe = newControlPlaneProbe(c.api, c.apiDialer, &tunnel{hosts: c.hosts}, etcdTLS, c.limits)
	c.backups = &backups{api: c.api, hosts: c.hosts, limits: c.limits, report: c.report}
	c.membership = &membership{
		api:     c.api,
		etcd:    c.probe.etcd,
		probe:   c.probe,
		backups: c.backups,
		limits:  c.limits,
		report:  c.report,
	}

	c.lease = &maintenanceLease{api: c.api, owner: rand.Text(), runStart: env.Began, limits: c.limits, report: c.report}
	c.budget = &disruptionBudget{api: c.api, probe: c.probe, lease: c.lease, limits: c.limits}
	c.drainer = &drainer{api: c.api, probe: c.probe, membership: c.membership, limits: c.limits, report: c.report}
	return c, nil
}

// Close ends the Cluster's connections.
func (c *Cluster) Close() {
	c.apiDialer.close()
	c.probe.close()
}
