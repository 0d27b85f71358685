package upcloud

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// idleSeconds is how long a connection through a managed cluster's load balancer may stay silent.
const idleSeconds = 3600

// balancerConfig is the value of the annotation that UpCloud's cloud controller reads from a Service.
type balancerConfig struct {
	Plan      string     `json:"plan"`
	Frontends []frontend `json:"frontends"`
	Backends  []backend  `json:"backends"`
}

type frontend struct {
	Name       string             `json:"name"`
	Port       int                `json:"port,omitempty"`
	Mode       string             `json:"mode"`
	Properties frontendProperties `json:"properties"`
}

type frontendProperties struct {
	TimeoutClient int `json:"timeout_client"`
}

type backend struct {
	Name       string            `json:"name"`
	Properties backendProperties `json:"properties"`
}

type backendProperties struct {
	TimeoutServer int    `json:"timeout_server"`
	ProxyProtocol string `json:"outbound_proxy_protocol,omitempty"`
	HealthCheck   string `json:"health_check_type,omitempty"`
}

// balancerAnnotations tells UpCloud's cloud controller to pass TCP through on every port. By default it would speak
// HTTP, with a certificate of its own.
func balancerAnnotations(settings config.LoadBalancer) func(ports map[string]int) (map[string]string, error) {
	properties := backendProperties{TimeoutServer: idleSeconds}
	if settings.SendsProxyHeader() && settings.ServesIngress() {
		properties.ProxyProtocol = "v2"
		// The controller's own check asks the node's health port, which would not understand a PROXY header.
		properties.HealthCheck = "tcp"
	}
	return func(ports map[string]int) (map[string]string, error) {
		balancer := balancerConfig{Plan: settings.Plan}
		for _, name := range slices.Sorted(maps.Keys(ports)) {
			balancer.Frontends = append(balancer.Frontends, frontend{
				Name:       name,
				Port:       ports[name],
				Mode:       "tcp",
				Properties: frontendProperties{TimeoutClient: idleSeconds},
			})
			balancer.Backends = append(balancer.Backends, backend{Name: name, Properties: properties})
		}
		text, err := json.Marshal(balancer)
		if err != nil {
			return nil, err
		}
		return map[string]string{sdk.BalancerAnnotation: string(text)}, nil
	}
}
