package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// Gate is the part of a cluster that must come before its servers: its keys, the check that refuses an unsafe edit,
// and the hooks that let servers restart only in turn.
//
// A Cluster makes its own Gate, except on the upcloud provider, whose servers are registered first. There, make one
// with [NewGate], and give it to both Machines and the Cluster.
type Gate struct {
	pulumi.ResourceState

	name    string
	args    Args
	options []pulumi.ResourceOption

	// The remaining fields are set when the gate is registered.

	connection bindings.ConnectionArgs
	spec       bindings.ClusterSpecArgs
	// caCertificate is that of the cluster's generated CA.
	caCertificate pulumi.StringOutput
	// sshPublicKey is nil unless the gate generated the SSH key.
	sshPublicKey pulumi.StringInput
	protect      bool
	// check is the resource that refuses unsafe edits.
	check pulumi.Resource

	// cloudSpec and serverOption are set only for the servers of a Cloud.
	cloudSpec    cloud.Spec
	serverOption pulumi.ResourceOption
}

// NewGate takes the name that the Cluster will get, and Args with the same Settings, Backup and BackupStore. It copies
// them, and registers nothing until Machines calls Watch.
func NewGate(name string, args *Args) *Gate {
	return &Gate{name: name, args: *cmp.Or(args, &Args{})}
}

// WithOptions returns a Gate that is registered with the given options, such as a parent or providers. Call it before
// the Gate is handed to Machines. A Gate that gets its first parent in this way keeps its keys.
func (g *Gate) WithOptions(opts ...pulumi.ResourceOption) *Gate {
	hadNoParent := pulumi.Aliases([]pulumi.Alias{{NoParent: pulumi.Bool(true)}})
	options := []pulumi.ResourceOption{pulumi.Composite(g.options...), pulumi.Composite(opts...), hadNoParent}
	return &Gate{name: g.name, args: g.args, options: options}
}

func (g *Gate) registered() bool { return g != nil && g.check != nil }

// gateArgs is what a Gate needs to know besides the cluster's settings.
type gateArgs struct {
	members []bindings.MemberArgs
	// fixed has more settings that cannot change, by their key.
	fixed pulumi.StringMap
	// sizes has, by member name, a text that changes when the cloud restarts the server.
	sizes map[string]string
	// api is the HOST:PORT at which operators reach the API.
	api pulumi.StringInput
	// sshKey is nil if the gate is to generate one.
	sshKey  pulumi.StringInput
	protect bool
}

func (g *Gate) register(ctx *pulumi.Context, s *settings, args gateArgs) error {
	if err := ctx.RegisterComponentResource("slipway:index:Gate", g.name, g, g.options...); err != nil {
		return err
	}
	parent, protect := pulumi.Parent(g), pulumi.Protect(args.protect)
	identity, err := bindings.NewIdentity(ctx, g.name, parent, protect)
	if err != nil {
		return err
	}
	sshKey := args.sshKey
	if sshKey == nil {
		generated, err := bindings.NewSSHKey(ctx, g.name+"-ssh-key", parent, protect)
		if err != nil {
			return err
		}
		sshKey = generated.Private
		g.sshPublicKey = generated.Public
	}

	kubeadm := s.cluster.Kubeadm
	g.protect = args.protect
	g.caCertificate = identity.Public
	g.connection = bindings.ConnectionArgs{
		Identity:       identity.Private,
		SSHKey:         sshKey,
		API:            args.api,
		TimeoutSeconds: int(kubeadm.Timeout.Seconds()),
		DrainSeconds:   int(kubeadm.DrainTimeout.Seconds()),
		MaxUnavailable: kubeadm.MaxUnavailable,
	}
	g.spec = clusterSpec(s)
	g.spec.Members = args.members
	maps.Copy(g.spec.Fixed, args.fixed)

	fingerprints, err := restartFingerprints(s.cluster, args)
	if err != nil {
		return err
	}
	g.check, err = bindings.NewClusterCheck(ctx, g.name, bindings.ClusterCheckArgs{
		ConnectionArgs: g.connection,
		ClusterSpec:    g.spec,
		Restarts:       fingerprints,
	}, parent)
	if err != nil {
		return err
	}
	return ctx.RegisterResourceOutputs(g, pulumi.Map{})
}

// clusterSpec is the part of the spec that comes from the settings alone.
func clusterSpec(s *settings) bindings.ClusterSpecArgs {
	return bindings.ClusterSpecArgs{
		Version: downloads.Patch(s.cluster.Version),
		Backups: s.backup.On(),
		Fixed: pulumi.ToStringMap(map[string]string{
			"cluster.provider":    string(s.cluster.Provider),
			"cluster.name":        s.cluster.Name,
			"cluster.cni":         string(s.cluster.CNI),
			"cluster.podCIDR":     s.cluster.PodCIDR.String(),
			"cluster.serviceCIDR": s.cluster.ServiceCIDR.String(),
		}),
	}
}

// checkSameSettings refuses a Gate that has checked another edit than the one that the Cluster is about to make.
func (g *Gate) checkSameSettings(s *settings) error {
	if s.args.Machines != nil {
		// With Args.Machines the program never names the Gate to the Cluster, and the Gate's settings hold.
		return nil
	}
	spec := clusterSpec(s)
	spec.Members = g.spec.Members
	if !reflect.DeepEqual(spec, g.spec) {
		return errors.New("the Gate was made for another cluster; give NewGate the same name, Settings and Backup")
	}
	return nil
}

// restartFingerprints returns, by member name, a hash of the settings whose change takes the node out of service for
// a while. By them the check sees that one edit restarts some nodes and replaces others.
func restartFingerprints(cluster config.Cluster, args gateArgs) (map[string]string, error) {
	controlPlane, err := json.Marshal(controlPlaneSettings(cluster, ""))
	if err != nil {
		return nil, err
	}
	kubeadm := cluster.Kubeadm
	fingerprints := map[string]string{}
	for _, member := range args.members {
		size := args.sizes[member.Name]
		text := fmt.Appendln(nil, size, kubeadm.KubeletArgs, kubeadm.OSUpdates, kubeadm.Containerd, kubeadm.Runc)
		if member.Role == config.ControlPlane {
			text = append(text, controlPlane...)
		}
		fingerprints[member.Name] = fmt.Sprintf("%.4x", sha256.Sum256(text))
	}
	return fingerprints, nil
}
