package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// firstOutputs makes up the ID and the outputs of a resource in a stack that is not up. The SDK takes an empty ID, and
// each output that is left out, for unknown.
func firstOutputs(tables Tables, r Resource, inputs resource.PropertyMap) (string, resource.PropertyMap) {
	outputs := commonOutputs(tables, r, inputs, func(string) string { return Unknown })
	if _, hasRow := tables.find(r.Type); hasRow {
		// An ID that is text lets the components' lookups run, and the secrets that hold it stay secrets.
		return Unknown, outputs
	}
	return "", outputs
}

// deployedOutputs makes up the ID and the outputs of a resource in a stack that is up. Each output that the components
// read is a symbol.
func deployedOutputs(tables Tables, symbols Symbols, inputs resource.PropertyMap) (string, resource.PropertyMap) {
	r := symbols.resource
	if tables.IsForeign(r) {
		// Not even the ID can be a symbol, since programs parse some clouds' IDs as numbers.
		return "", resource.PropertyMap{}
	}
	outputs := commonOutputs(tables, r, inputs, symbols.Text)
	makeUp := tables.Row(r.Type).Outputs
	if r.Type == protocol.HostType {
		makeUp = hostOutputs
	}
	if makeUp != nil {
		maps.Copy(outputs, resource.NewPropertyMapFromMap(makeUp(symbols)))
	}
	return symbols.Text("id"), outputs
}

func hostOutputs(symbols Symbols) map[string]any {
	outputs := map[string]any{
		"route": map[string]any{"hostKey": symbols.Text("host key")},
	}
	if symbols.isNew {
		// A Node is replaced when this output changes, and the engine replaces a Node with its Host.
		outputs["server"] = symbols.Text("server")
	}
	return outputs
}

// slipwayOutputs are those outputs of Slipway's own resources that the components put into secrets.
var slipwayOutputs = []string{"kubeconfig", "endpoint", "uid", "addressPool", "private", "public"}

// commonOutputs returns the outputs that need no row. Those that go into secrets get their value from text, because
// the SDK's mocks fail on a value that is both secret and unknown.
func commonOutputs(
	tables Tables, r Resource, inputs resource.PropertyMap, text func(output string) string,
) resource.PropertyMap {
	// A cloud fills in addresses and names inside the inputs, so its resources do not return their inputs as outputs.
	outputs := resource.PropertyMap{}
	switch {
	case tables.IsForeign(r):
		return outputs
	case r.Options.Component, r.Package() == KubernetesPackage, r.Package() == PulumiPackage:
		return inputs.Copy()
	case r.Package() == SlipwayPackage:
		outputs = inputs.Copy()
		for _, name := range slipwayOutputs {
			outputs[resource.PropertyKey(name)] = resource.NewProperty(text(name))
		}
	}
	for _, name := range r.Options.SecretOutputs {
		outputs[resource.PropertyKey(name)] = resource.MakeSecret(resource.NewProperty(text(name)))
	}
	return outputs
}

// Symbols makes up the values of one deployed resource's outputs. A report shows them where only the cloud knows the
// real value.
type Symbols struct {
	resource  Resource
	isNew     bool
	addresses fakeAddresses
}

// Text returns a value such as "[dnsName of Loadbalancer main]" for the output "dnsName".
func (s Symbols) Text(output string) string {
	owner := s.resource.Kind() + " " + s.resource.Name
	if s.isNew {
		owner = "the new " + owner
	}
	return fmt.Sprintf("[%s of %s]", output, owner)
}

// Address is Text for an output that is an IPv4 address. The program may parse it, so it gets a valid address, which
// turns back into the symbol in the plan.
func (s Symbols) Address(output string) string {
	return s.addresses.add(s.Text(output))
}

// fakeAddresses has the symbol that each made-up address stands for. The addresses are of the reserved range
// 240.0.0.0/4, which no real stack uses.
type fakeAddresses map[string]string

var reservedAddress = regexp.MustCompile(`\b2[45]\d(\.\d+){3}`)

// add derives the address from the symbol, so that it is the same in every run.
func (f fakeAddresses) add(symbol string) string {
	sum := sha256.Sum256([]byte(symbol))
	address := netip.AddrFrom4([4]byte{240 | sum[0], sum[1], sum[2], sum[3]}).String()
	f[address] = symbol
	return address
}

// toSymbols replaces each made-up address in a text by its symbol.
func (f fakeAddresses) toSymbols(text string) string {
	if len(f) == 0 {
		return text
	}
	return reservedAddress.ReplaceAllStringFunc(text, func(address string) string {
		if symbol, isFake := f[address]; isFake {
			return symbol
		}
		return address
	})
}
