package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/config"
)

// The type tokens by which a stack's cluster is found.
const (
	KubernetesProviderType = "pulumi:providers:kubernetes"
	ClusterComponentType   = "slipway:index:Cluster"
)

var (
	// ErrNoClusterYet tells that the stack has not come as far as its cluster.
	ErrNoClusterYet = errors.New("the stack has no cluster yet")
	// ErrUnknownCluster tells that the program has no cluster of which the state holds the kubeconfig, or several.
	ErrUnknownCluster = errors.New("this command works on one cluster, and the stack has neither a Cluster " +
		"component nor exactly one Kubernetes provider with a kubeconfig")
	// ErrInvalidKubeconfig stands in for the parser's error, which may quote the kubeconfig.
	ErrInvalidKubeconfig = errors.New("the kubeconfig in the state is not valid")
)

// Kubeconfig reads the kubeconfig from the cluster's provider. The stack's outputs would lack it after a failed
// first run, which is when it is needed most.
func (s *Stack) Kubeconfig(ctx context.Context) (string, error) {
	resources, err := s.Resources(ctx)
	if err != nil {
		return "", err
	}
	provider, found := ClusterProvider(resources)
	if found {
		return KubeconfigOf(provider)
	}
	err = WhyNoCluster(resources)
	if errors.Is(err, ErrNoClusterYet) {
		return "", fmt.Errorf("stack %q has no cluster yet; run `up` first", s.Name())
	}
	return "", err
}

// ClusterProvider finds the Kubernetes provider of the stack's Cluster component. In a program without one, it
// finds the only provider that was given a kubeconfig.
func ClusterProvider(resources []apitype.ResourceV3) (apitype.ResourceV3, bool) {
	var withKubeconfig []apitype.ResourceV3
	for _, resource := range resources {
		if resource.Type != KubernetesProviderType || resource.Delete {
			continue
		}
		if resource.Parent != "" && resource.Parent.Type() == ClusterComponentType {
			return resource, true
		}
		if resource.Inputs["kubeconfig"] != nil {
			withKubeconfig = append(withKubeconfig, resource)
		}
	}
	if len(withKubeconfig) != 1 || slices.ContainsFunc(resources, leadsToCluster) {
		return apitype.ResourceV3{}, false
	}
	return withKubeconfig[0], true
}

// WhyNoCluster explains a state in which [ClusterProvider] finds nothing.
func WhyNoCluster(resources []apitype.ResourceV3) error {
	isCustom := func(resource apitype.ResourceV3) bool { return resource.Custom }
	if slices.ContainsFunc(resources, leadsToCluster) || !slices.ContainsFunc(resources, isCustom) {
		return ErrNoClusterYet
	}
	return ErrUnknownCluster
}

// leadsToCluster tells whether a resource is the Cluster component, or the one that makes servers for it.
func leadsToCluster(resource apitype.ResourceV3) bool {
	return resource.Type == ClusterComponentType || resource.Type == "slipway:index:Machines"
}

// KubeconfigOf returns a kubeconfig whose current context is the cluster that a Kubernetes provider deploys to.
func KubeconfigOf(provider apitype.ResourceV3) (string, error) {
	inputs, err := Inputs[struct{ Kubeconfig, Context, Cluster string }](provider)
	if err != nil {
		return "", err
	}
	// A provider of the user's own takes a path as well as a kubeconfig itself.
	path := config.ExpandHome(inputs.Kubeconfig)
	isPath := !strings.Contains(path, "\n") && fileExists(path)
	if !isPath && inputs.Context == "" && inputs.Cluster == "" {
		return inputs.Kubeconfig, nil
	}

	var kubeconfig *clientcmdapi.Config
	if isPath {
		kubeconfig, err = clientcmd.LoadFromFile(path)
	} else {
		kubeconfig, err = clientcmd.Load([]byte(inputs.Kubeconfig))
	}
	if err != nil {
		return "", ErrInvalidKubeconfig
	}
	if inputs.Context != "" {
		kubeconfig.CurrentContext = inputs.Context
	}
	if current := kubeconfig.Contexts[kubeconfig.CurrentContext]; current != nil && inputs.Cluster != "" {
		current.Cluster = inputs.Cluster
	}
	return standalone(kubeconfig)
}

// standalone writes a kubeconfig without its other clusters, and with the files that it names taken in.
func standalone(kubeconfig *clientcmdapi.Config) (string, error) {
	if err := clientcmdapi.MinifyConfig(kubeconfig); err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalidKubeconfig, err)
	}
	if err := clientcmdapi.FlattenConfig(kubeconfig); err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalidKubeconfig, err)
	}
	text, err := clientcmd.Write(*kubeconfig)
	return string(text), err
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
