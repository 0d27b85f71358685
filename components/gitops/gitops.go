package gitops

import (
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// VariablesName is the ConfigMap of substitution variables, in Flux's namespace.
const VariablesName = "slipway-variables"

// Args configures a GitOps.
type Args struct {
	// Settings needs a url or a kustomizationPath, unless URL is set.
	Settings config.GitOps
	// Cluster describes where it runs. Settings.Wait and Settings.KustomizationPath need its Kubeconfig.
	Cluster cluster.Info
	// Facts are more substitution variables, such as an Ingress's. The first sync waits for the resources that
	// they come from.
	Facts []pulumi.StringMap

	// URL takes the place of Settings.URL when another resource makes the repository.
	URL pulumi.StringInput
	// SSH tells that URL will be an SSH URL. That decides which resources exist, so it cannot wait until URL is
	// known. A deploy key or Settings.KnownHosts implies it.
	SSH bool
	// Username takes the place of Settings.Username when another resource, such as a deploy token, supplies it.
	Username pulumi.StringInput
	// Token takes the place of Settings.Token when another resource makes the token. It is always kept secret.
	Token pulumi.StringInput
	// DeployKey takes the place of Settings.DeployKey when another resource makes the SSH private key. It is always
	// kept secret.
	DeployKey pulumi.StringInput
}

// GitOps keeps a cluster as a Git repository describes it. Turned off, it has no resources, and what Flux applied
// stays in the cluster.
type GitOps struct {
	pulumi.ResourceState

	// DeployKey is the public SSH key that the repository must know. It is empty unless Slipway generated the key.
	DeployKey pulumi.StringOutput
}

// New registers a GitOps. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*GitOps, error) {
	if args == nil {
		args = &Args{Settings: config.GitOps{Enabled: new(true)}}
	}
	resolved, err := resolve(*args)
	if err != nil {
		return nil, err
	}
	gitOps := &GitOps{DeployKey: pulumi.String("").ToStringOutput()}
	if err := ctx.RegisterComponentResource("slipway:index:GitOps", name, gitOps, opts...); err != nil {
		return nil, err
	}
	advice.GitOps(resolved.Settings).Log(ctx, gitOps)
	b := builder{Args: resolved, ctx: ctx, name: name, component: gitOps}
	if resolved.Settings.On() {
		if err := b.deploy(); err != nil {
			return nil, fmt.Errorf("gitops %q: %w", name, err)
		}
	} else if args.URL != nil {
		b.warn("GitOps has a URL in its Args, but Settings.Enabled is false, as it is for a stack file without one. " +
			"To run Flux, set Settings.Enabled to nil.")
	}
	if err := ctx.RegisterResourceOutputs(gitOps, pulumi.Map{"deployKey": gitOps.DeployKey}); err != nil {
		return nil, err
	}
	return gitOps, nil
}

// builder holds the resolved arguments while the children are registered.
type builder struct {
	Args

	ctx       *pulumi.Context
	name      string
	component *GitOps
}

// installation describes Flux as it was installed, from the chart or from a folder.
type installation struct {
	// resource is what Flux's objects must come after.
	resource pulumi.Resource
	// namespace holds Flux, and repository and kustomization name its GitRepository and its Kustomization.
	namespace, repository, kustomization string
	// url is the repository's URL, unless another resource makes that.
	url string
	// ssh tells that the repository is reached by SSH.
	ssh bool
	// following says in words what Flux applies, for messages.
	following pulumi.StringInput
	// gitSecret and sopsSecret name the Secrets that those two objects refer to. Either may be empty.
	gitSecret, sopsSecret string
}

func (b builder) deploy() error {
	fromFolder := b.Settings.KustomizationPath != ""
	install := b.installChart
	if fromFolder {
		install = b.installFolder
	}
	flux, err := install()
	if err != nil {
		return err
	}
	objects := scope.After(b.ctx, b.name, b.component, flux.namespace, flux.resource)
	beforeSync, err := b.newSecrets(objects, flux)
	if err != nil {
		return err
	}
	variables, err := b.newVariables(objects)
	if err != nil {
		return err
	}
	beforeSync = append(beforeSync, variables)
	// A folder brings its own GitRepository and Kustomization.
	if !fromFolder {
		kustomization, err := b.follow(objects, flux, beforeSync)
		if err != nil {
			return err
		}
		beforeSync = []pulumi.Resource{kustomization}
	}
	if !b.Settings.Wait {
		return nil
	}
	_, err = bindings.NewFluxSync(b.ctx, b.name+"-first-sync", bindings.FluxSyncArgs{
		Kubeconfig:     b.Cluster.Kubeconfig,
		Namespace:      flux.namespace,
		Repository:     flux.repository,
		Kustomization:  flux.kustomization,
		Following:      flux.following,
		PublicKey:      b.component.DeployKey,
		TimeoutSeconds: int(b.Settings.Timeout.Seconds()),
	}, objects.Parent, pulumi.DependsOn(beforeSync))
	return err
}

func (b builder) newVariables(objects *scope.Scope) (pulumi.Resource, error) {
	meta := objects.Meta(VariablesName)
	// With this label, Flux applies a new value at once, not at the next interval.
	meta.Labels = pulumi.StringMap{"reconcile.fluxcd.io/watch": pulumi.String("Enabled")}
	return corev1.NewConfigMap(b.ctx, objects.Name("variables"), &corev1.ConfigMapArgs{
		Metadata: meta,
		Data:     b.Cluster.Variables(b.Facts, b.Settings.Variables),
	}, objects.Parent)
}

func (b builder) warn(message string) {
	_ = b.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: b.component})
}
