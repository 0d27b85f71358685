package kube

import (
	"k8s.io/client-go/discovery"
)

// APIs is what a cluster serves, as a Helm chart sees it.
type APIs struct {
	// Version is that of Kubernetes, such as v1.35.2.
	Version string
	// Served has each API version, such as apps/v1, and each of its kinds, such as apps/v1/Deployment.
	Served []string
}

// APIs leaves out the groups whose servers do not answer, as Helm does.
func (c *Client) APIs() (APIs, error) {
	client := discovery.NewDiscoveryClient(c.RESTClient())
	version, err := client.ServerVersion()
	if err != nil {
		return APIs{}, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return APIs{}, err
	}
	apis := APIs{Version: version.GitVersion}
	for _, list := range lists {
		apis.Served = append(apis.Served, list.GroupVersion)
		for _, resource := range list.APIResources {
			apis.Served = append(apis.Served, list.GroupVersion+"/"+resource.Kind)
		}
	}
	return apis, nil
}
