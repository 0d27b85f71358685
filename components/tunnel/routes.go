package tunnel

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
)

// rule is one entry of cloudflared's ingress list.
type rule struct {
	Hostname      string         `json:"hostname,omitempty"`
	Path          string         `json:"path,omitempty"`
	Service       string         `json:"service"`
	OriginRequest *originRequest `json:"originRequest,omitempty"`
}

type originRequest struct {
	NoTLSVerify    bool `json:"noTLSVerify"`
	MatchSNIToHost bool `json:"matchSNItoHost"`
}

// routesFile returns cloudflared's configuration file, once all host names and the ingress's URL are known.
func routesFile(args Args) pulumi.StringOutput {
	var inputs pulumi.StringArray
	for _, route := range args.Routes {
		inputs = append(inputs, route.Hostname)
	}
	hostnames := inputs.ToStringArrayOutput()
	ingress := args.Ingress
	if ingress == nil {
		ingress = pulumi.String("")
	}
	return pulumi.All(hostnames, ingress).ApplyT(func(known []any) (string, error) {
		knownHostnames, ingressURL := known[0].([]string), known[1].(string)
		filled := args.Settings
		filled.Routes = slices.Clone(filled.Routes)
		for i, hostname := range knownHostnames {
			filled.Routes[i].Hostname = hostname
		}
		resolved, err := config.Resolve("tunnel", filled)
		if err != nil {
			return "", late.Redact(err, hostnames)
		}
		return marshalRoutes(resolved.Routes, ingressURL)
	}).(pulumi.StringOutput)
}

func marshalRoutes(routes []config.Route, ingressURL string) (string, error) {
	var rules []rule
	for _, route := range routes {
		rules = append(rules, ruleFor(route, ingressURL))
	}
	// cloudflared demands a last rule that matches every request.
	rules = append(rules, rule{Service: "http_status:404"})
	data, err := yaml.Marshal(map[string][]rule{"ingress": rules})
	return string(data), err
}

func ruleFor(route config.Route, ingressURL string) rule {
	entry := rule{Hostname: route.Hostname, Path: route.Path, Service: route.Service}
	if route.Service == "" {
		// The ingress is reached by HTTPS, or its redirect would loop. That hop stays inside the cluster, and the
		// ingress may have only a self-signed certificate for the host.
		entry.Service = ingressURL
		entry.OriginRequest = &originRequest{NoTLSVerify: true, MatchSNIToHost: true}
		return entry
	}
	// A route that does not name a Service holds a URL, which cloudflared takes as it is.
	address, err := config.ParseServiceAddress(route.Service)
	if err == nil {
		entry.Service = fmt.Sprintf("http://%s.%s:%d", address.Name, address.Namespace, address.Port)
	}
	return entry
}
