package config

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Resources says what each pod of an add-on may use.
type Resources struct {
	// What the scheduler reserves.
	Requests Quantities `json:"requests"`
	// What a pod may not exceed.
	Limits Quantities `json:"limits"`
}

// Quantities is an amount of CPU and memory.
type Quantities struct {
	// CPU, such as 100m or 0.5.
	CPU string `json:"cpu" format:"quantity"`
	// Memory, such as 128Mi.
	Memory string `json:"memory" format:"quantity"`
}

// leastMemory catches two slips: a number without a unit, and 256m, which means a quarter of a byte.
var leastMemory = resource.MustParse("4Mi")

func (q *Quantities) check(r report) {
	if memory, err := resource.ParseQuantity(q.Memory); err == nil && memory.Cmp(leastMemory) < 0 {
		r.at("memory").addf(
			"%s is less than 4Mi, too little for any pod; write the unit as Mi or Gi, such as 256Mi", q.Memory)
	}
}

func (res *Resources) check(r report) {
	checkLimit(r, "cpu", res.Requests.CPU, res.Limits.CPU)
	checkLimit(r, "memory", res.Requests.Memory, res.Limits.Memory)
}

func checkLimit(r report, key, request, limit string) {
	requested, requestErr := resource.ParseQuantity(request)
	limited, limitErr := resource.ParseQuantity(limit)
	if requestErr == nil && limitErr == nil && requested.Cmp(limited) > 0 {
		r.at("limits").at(key).addf("%s is below the request of %s; raise it or lower requests.%s", limit, request, key)
	}
}

// KeyPair is a TLS certificate and its key.
type KeyPair struct {
	// The certificate chain, as PEM.
	Certificate string `json:"certificate" format:"certificate" required:"a PEM certificate" mayHold:"a private key"`
	// The private key, as PEM.
	Key Secret `json:"key" required:"a PEM private key, with --secret"`
}

func (k *KeyPair) check(r report) {
	if k.Key.Sealed() || isDeferred(k.Certificate) || r.at("certificate").failed() {
		return
	}
	if _, err := tls.X509KeyPair([]byte(k.Certificate), []byte(k.Key)); err != nil {
		r.at("key").addf("is not the PEM private key of the certificate; set the matching one")
	}
}

func certificate(text string) (string, error) {
	const fix = "is not a PEM certificate; paste the text from BEGIN CERTIFICATE to END CERTIFICATE"
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return "", errors.New(fix)
	}
	if _, err := x509.ParseCertificate(block.Bytes); err != nil {
		return "", errors.New(fix)
	}
	return text + "\n", nil
}

// ServiceAddress is one port of a Service.
type ServiceAddress struct {
	Namespace, Name string
	Port            int
}

const dnsLabelPattern = `[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?`

var servicePattern = regexp.MustCompile(`^(` + dnsLabelPattern + `)/(` + dnsLabelPattern + `):(\d{1,5})$`)

// ParseServiceAddress reads namespace/name:port.
func ParseServiceAddress(text string) (ServiceAddress, error) {
	if match := servicePattern.FindStringSubmatch(text); match != nil {
		if port, _ := strconv.Atoi(match[3]); port >= 1 && port <= 65535 {
			return ServiceAddress{Namespace: match[1], Name: match[2], Port: port}, nil
		}
	}
	return ServiceAddress{}, errors.New("is not a Service; write namespace/name:port, such as shop/web:80")
}

func (a ServiceAddress) String() string { return fmt.Sprintf("%s/%s:%d", a.Namespace, a.Name, a.Port) }

func serviceAddress(text string) (string, error) {
	address, err := ParseServiceAddress(text)
	return address.String(), err
}
