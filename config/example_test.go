package config_test

import (
	"fmt"

	"github.com/slipway-platform/slipway/config"
)

// Resolve applies a section's defaults, and reports all its mistakes at once.
func Example() {
	ingress, err := config.Resolve("ingress", config.Ingress{Domain: "Apps.Example.com"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(ingress.Domain, ingress.Controller, ingress.Timeout)

	_, err = config.Resolve("ingress", config.Ingress{Controller: "haproxy", Replicas: 500})
	fmt.Println(err)

	// Output:
	// apps.example.com traefik 5m0s
	// 2 problems in the configuration:
	//   ingress.controller: "haproxy" is not allowed; use one of: traefik, nginx
	//   ingress.replicas: 500 is out of range; use 1 to 100
}

// Some rules need two sections. Here, cert-manager cannot answer an HTTP challenge without the ingress.
func ExampleRelated() {
	related := config.Related{Ingress: &config.Ingress{Enabled: new(false)}}

	_, err := related.ResolveCertManager(config.CertManager{ACME: &config.ACME{Email: "ops@example.com"}})
	fmt.Println(err)

	// Output:
	// 1 problem in the configuration:
	//   certManager.acme: needs the ingress for HTTP-01, which is off; turn it on or set cloudflareToken for DNS-01
}
