package upcloud

import "github.com/slipway-platform/slipway/internal/plan"

// This file makes up the outputs that the components read, for offline plans.

func serverOutputs(symbols plan.Symbols) map[string]any {
	return map[string]any{"networkInterfaces": publicAndPrivate("ipAddress", symbols.Address)}
}

func loadBalancerOutputs(symbols plan.Symbols) map[string]any {
	return map[string]any{
		"networks": publicAndPrivate("dnsName", symbols.Text),
		"dnsName":  symbols.Text("dnsName"),
	}
}

func gatewayOutputs(symbols plan.Symbols) map[string]any {
	return map[string]any{
		"addresses": []map[string]any{{"address": symbols.Address("address")}},
	}
}

func objectStorageOutputs(symbols plan.Symbols) map[string]any {
	return map[string]any{"endpoints": publicAndPrivate("domainName", symbols.Text)}
}

func accessKeyOutputs(symbols plan.Symbols) map[string]any {
	return map[string]any{"accessKeyId": symbols.Text("accessKeyId")}
}

// publicAndPrivate returns a list in which the plugin has one entry for each type of network.
func publicAndPrivate(field string, makeUp func(output string) string) []map[string]any {
	return []map[string]any{
		{"type": "public", field: makeUp("public " + field)},
		{"type": "private", field: makeUp("private " + field)},
	}
}
