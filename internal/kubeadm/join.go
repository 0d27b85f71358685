package kubeadm

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// join adds one host to the cluster. Workers join all at once, and control planes one at a time, under the lease.
type join struct {
	in    protocol.Node
	host  *host
	facts hostFacts

	api        apiClient
	files      renderer
	probe      *controlPlaneProbe
	membership *membership
	lease      *maintenanceLease
	drainer    *drainer
	limits     *limits
}

func (c *Cluster) newJoin(in protocol.Node, host *host, facts hostFacts) *join {
	return &join{
		in:         in,
		host:       host,
		facts:      facts,
		api:        c.api,
		files:      c.files,
		probe:      c.probe,
		membership: c.membership,
		lease:      c.lease,
		drainer:    c.drainer,
		limits:     c.limits,
	}
}

// run resets the host and joins it. The host must not hold the data of one of etcd's voters.
func (j *join) run(ctx context.Context) error {
	if err := j.checkHost(ctx); err != nil {
		return err
	}
	var err error
	if j.in.Role == config.ControlPlane {
		err = j.joinControlPlane(ctx)
	} else {
		err = j.installAndJoin(ctx)
	}
	if err != nil {
		return err
	}
	if err := applyNodeMetadata(ctx, j.api, j.in.Placement, j.facts.machineID); err != nil {
		return err
	}
	const isScheduled = false // The host was blank, or has been reset.
	if err := j.host.scheduleBackups(ctx, j.in.Setup, isScheduled); err != nil {
		return err
	}
	err = j.awaitIfReplacement(ctx)
	return j.host.withLogs(ctx, err)
}

func (j *join) checkHost(ctx context.Context) error {
	if err := j.host.checkCanBeNode(j.facts, j.in.PrivateAddress); err != nil {
		return err
	}
	withSameID, err := j.api.listNodes(ctx, machineIDLabel+"="+j.facts.machineID)
	if err != nil {
		return err
	}
	for _, node := range withSameID {
		if node.Name != j.in.Name {
			return fmt.Errorf("host %s has the machine ID of node %s, as a clone does; "+
				"empty its /etc/machine-id and reboot it", j.in.Name, node.Name)
		}
	}
	return nil
}

func (j *join) joinControlPlane(ctx context.Context) error {
	if err := j.membership.makeRoomFor(ctx, j.in.Placement); err != nil {
		return err
	}
	checkEtcdCanGrow := func([]string) error {
		members, err := j.probe.listMembers(ctx)
		if err != nil {
			return err
		}
		return members.CanGrow()
	}
	return j.lease.hold(ctx, j.in.Name, config.ControlPlane, checkEtcdCanGrow, func(ctx context.Context) error {
		if err := j.membership.removeLearners(ctx); err != nil {
			return err
		}
		return j.installAndJoin(ctx)
	})
}

func (j *join) installAndJoin(ctx context.Context) error {
	if j.facts.hasClusterState() {
		if err := j.host.resetKeepingData(ctx); err != nil {
			return err
		}
	}
	if err := j.host.install(ctx, j.facts, j.in.Setup); err != nil {
		return err
	}
	// A Node of this name is left from the server that this one replaces, or from a join that was interrupted.
	if err := j.api.deleteNode(ctx, j.in.Name); err != nil {
		return err
	}

	token, err := createBootstrapToken(ctx, j.api)
	if err != nil {
		return err
	}
	err = j.runKubeadmJoin(ctx, token)
	// After an interruption, kubeadm may still be running on the host and need the token.
	if !errors.Is(err, errInterrupted) {
		token.revoke(ctx, j.api)
	}
	if err != nil {
		return err
	}
	return j.awaitRegistered(ctx)
}

func (j *join) runKubeadmJoin(ctx context.Context, token bootstrapToken) error {
	joinFile, err := j.files.joinFile(j.in, token)
	if err != nil {
		return err
	}
	files := j.files.markerFiles(j.in.Placement, j.in.Setup)
	files = append(files, joinFile)
	if j.in.Role == config.ControlPlane {
		if err := j.membership.addLearner(ctx, j.in.PrivateAddress); err != nil {
			return err
		}
		files = append(files, j.files.controlPlaneFiles(j.in.Placement, j.in.Setup, j.in.Software.Version)...)
	}
	return j.host.run(ctx, "join", scriptVars{"files": filesVar(files...), "address": {j.in.PrivateAddress}})
}

// awaitRegistered waits for the Node, and for a control plane's etcd member and API server. It does not wait until the
// Node is Ready, because that takes the network plugin, which may be installed later.
func (j *join) awaitRegistered(ctx context.Context) error {
	err := wait.Patiently(ctx, "node "+j.in.Name+" to be a member", j.limits.stepTimeout(), func() error {
		if _, err := j.api.Nodes().Get(ctx, j.in.Name, metav1.GetOptions{}); err != nil {
			return err
		}
		if j.in.Role != config.ControlPlane {
			return nil
		}
		return j.probe.checkControlPlane(ctx, j.in.PrivateAddress)
	})
	return j.host.withLogs(ctx, err)
}

// awaitIfReplacement waits until a node that has replaced another can run pods. A node that the stack adds is not
// waited for, because the network plugin may be installed after it.
func (j *join) awaitIfReplacement(ctx context.Context) error {
	node, err := j.api.findNode(ctx, j.in.Name)
	if err != nil {
		return err
	}
	if node == nil || !inMaintenance(node) {
		return nil
	}
	// The Node is new, so it has no status from before.
	acceptAnyStatus := func(*corev1.Node) error { return nil }
	return j.drainer.returnToService(ctx, j.in.Name, acceptAnyStatus)
}

// keepOrRemoveEtcdMember reports whether a control plane has joined completely. If only its etcd member has
// joined and its kubelet has not, it removes that member, so that the join can start again.
func (j *join) keepOrRemoveEtcdMember(ctx context.Context) (bool, error) {
	members, err := j.probe.awaitMembers(ctx)
	if err != nil {
		return false, err
	}
	member, isVoter := members.Voters().At(j.in.PrivateAddress)
	if !isVoter || !j.facts.hasEtcdData {
		return false, nil
	}
	if j.facts.kubeletJoined {
		return true, nil
	}
	checkRemovable := func([]string) error { return j.probe.checkRemovable(ctx, member.ID) }
	err = j.lease.hold(ctx, j.in.Name, config.ControlPlane, checkRemovable, func(ctx context.Context) error {
		return j.membership.removeControlPlane(ctx, j.host, member)
	})
	return false, err
}

// registerAgain brings back the deleted Node of a control plane that still runs. A kubelet registers only when it
// starts, and the install step restarts it.
func (j *join) registerAgain(ctx context.Context) error {
	if err := j.host.install(ctx, j.facts, j.in.Setup); err != nil {
		return err
	}
	return j.awaitRegistered(ctx)
}
