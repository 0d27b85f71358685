// Package gitops is the GitOps component: Flux, and the repository that it follows.
package gitops

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// VariablesName is the ConfigMap of substitution variables, in Flux's namespace.
const VariablesName = "slipway-variables"

// Args configures a GitOps.
type Args struct {
	// Settings needs a url or a kustomizationPath.
	Settings config.GitOps
	// Cluster describes where it runs. Settings.Wait and Settings.KustomizationPath need its Kubeconfig.
	Cluster cluster.Info
	// Facts are more substitution variables, such as an Ingress's. The first sync comes after what they are outputs of.
	Facts []pulumi.StringMap
}

// GitOps keeps a cluster as a Git repository describes it. Turned off, it has no resources and leaves what it applied.
type GitOps struct {
	pulumi.ResourceState

	// DeployKey is the public SSH key that the repository must know. It is empty unless Slipway generated the key.
	DeployKey pulumi.StringOutput
}

// New registers a GitOps. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*GitOps, error) {
	resolved := *cmp.Or(args, &Args{Settings: config.GitOps{Enabled: new(true)}})
	s, err := config.Resolve("gitops", resolved.Settings)
	if err != nil {
		return nil, err
	}
	if s.On() && (s.Wait || s.KustomizationPath != "") && resolved.Cluster.Kubeconfig == nil {
		return nil, errors.New("gitops: wait and kustomizationPath talk to the cluster themselves; set Args.Cluster.Kubeconfig")
	}
	resolved.Settings = s
	g := &GitOps{DeployKey: pulumi.String("").ToStringOutput()}
	if err := ctx.RegisterComponentResource("slipway:index:GitOps", name, g, opts...); err != nil {
		return nil, err
	}
	if s.On() {
		if err := (builder{ctx: ctx, name: name, component: g, Args: resolved}).deploy(); err != nil {
			return nil, fmt.Errorf("gitops %q: %w", name, err)
		}
	}
	return g, ctx.RegisterResourceOutputs(g, pulumi.Map{"deployKey": g.DeployKey})
}

// builder holds the resolved arguments while the children are registered.
type builder struct {
	ctx       *pulumi.Context
	name      string
	component *GitOps
	Args
}

// layout names Flux's own objects, and what they follow.
type layout struct {
	namespace, repository, kustomization string
	url, following                       string
	// gitSecret and sopsSecret are empty where the objects refer to none.
	gitSecret, sopsSecret string
}

func (b builder) deploy() error {
	install := b.installChart
	if b.Settings.KustomizationPath != "" {
		install = b.installFolder
	}
	flux, where, err := install()
	if err != nil {
		return err
	}
	scope := scope.After(b.ctx, b.name, b.component, where.namespace, flux)
	inputs, err := b.secrets(scope, where)
	if err != nil {
		return err
	}
	variables, err := b.variables(scope)
	if err != nil {
		return err
	}
	inputs = append(inputs, variables)
	if b.Settings.KustomizationPath == "" {
		kustomization, err := b.follow(scope, where, inputs)
		if err != nil {
			return err
		}
		inputs = []pulumi.Resource{kustomization}
	}
	if !b.Settings.Wait {
		return nil
	}
	later := protocol.In(b.Cluster.Kubeconfig)
	later["publicKey"] = b.component.DeployKey
	_, err = protocol.Register(b.ctx, protocol.FluxSyncType, b.name+"-first-sync", protocol.FluxSync{
		Namespace: where.namespace, Repository: where.repository, Kustomization: where.kustomization,
		Following: where.following, TimeoutSeconds: int(b.Settings.Timeout.Seconds()),
	}, later, scope.Parent, pulumi.DependsOn(inputs))
	return err
}

func (b builder) variables(scope *scope.Scope) (pulumi.Resource, error) {
	all := b.Cluster.Variables(b.Facts, b.Settings.Variables)
	meta := scope.Meta(VariablesName)
	// Flux then applies a new value at once, not at the next interval.
	meta.Labels = pulumi.StringMap{"reconcile.fluxcd.io/watch": pulumi.String("Enabled")}
	return corev1.NewConfigMap(b.ctx, scope.Name("variables"), &corev1.ConfigMapArgs{Metadata: meta, Data: all}, scope.Parent)
}
