package plantest

import (
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/plan"
)

// The types of a cloud that exists only in tests.
const (
	SampleServer   = "sample:index:Server"
	SampleBucket   = "sample:index:Bucket"
	SampleNetwork  = "sample:index:Network"
	SampleListener = "sample:index:Listener"
	// SampleDatabase has no row, though its cloud has a table.
	SampleDatabase = "sample:index:Database"
	// ForeignServer is of a cloud that has no table.
	ForeignServer = "ocean:index:Droplet"
)

// Sample is the table of that cloud. It also shows how little a simple cloud has to write.
var Sample = &plan.Table{
	Name:    "Sample",
	Package: "sample",
	Rows: map[string]plan.Row{
		SampleNetwork: plan.Harmless("region"),
		SampleServer: {
			ReplacedBy:  []string{"region", "image"},
			Loss:        plan.LosesServer,
			Bills:       plan.BillsByInput("server", "size"),
			Exposes:     plan.ExposesNothing,
			RestartedBy: []string{"size"},
			Server:      &plan.Server{NameInput: "hostname"},
			Outputs: func(symbols plan.Symbols) map[string]any {
				return map[string]any{"address": symbols.Address("address")}
			},
		},
		SampleBucket: {
			ReplacedBy: []string{"region"},
			Loss:       plan.LosesData,
			Bills:      plan.BillsOne("bucket"),
			Exposes:    plan.ExposesNothing,
		},
		SampleListener: {
			ReplacedBy: plan.NeverReplaced,
			Loss:       plan.LosesTraffic,
			Bills:      plan.Free,
			Exposes: func(r plan.Resource) plan.Exposure {
				allowed := plan.Inputs[struct{ Allow []string }](r).Allow
				return plan.Exposure{Listeners: map[string][]string{plan.KubernetesAPI: allowed}}
			},
		},
	},
	Prices: plan.PriceList{
		Date:     "2026-01-01",
		Currency: "EUR",
		Monthly:  map[string]float64{"server small": 10, "server large": 25, "bucket": 5},
	},
}

// Resource returns a resource for a test. Its inputs are written as JSON or YAML, and may be empty.
func Resource(typeToken, name, inputs string) plan.Resource {
	r := plan.Resource{URN: typeToken + "::" + name, Type: typeToken, Name: name}
	if err := yaml.Unmarshal([]byte(inputs), &r.Inputs); err != nil {
		panic(err)
	}
	return r
}
