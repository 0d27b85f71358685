package harness

// The add-ons' programs, and those that stand in for a public ACME server and its DNS.
var (
	// CertManager runs as controller, webhook, cainjector, acmesolver or startupapicheck. Its first argument says which.
	CertManager       = Program{Module: "addons", Package: "./certmanager"}
	MetalLBController = Program{Module: "addons", Package: "go.universe.tf/metallb/controller"}
	MetricsServer     = Program{Module: "metrics-server", Package: "sigs.k8s.io/metrics-server/cmd/metrics-server"}
	Pebble            = Program{Module: "addons", Package: "github.com/letsencrypt/pebble/v2/cmd/pebble"}
	PebbleDNS         = Program{Module: "addons", Package: "github.com/letsencrypt/pebble/v2/cmd/pebble-challtestsrv"}
)

// TraefikVersion is the newest at conda-forge, a few patches behind the chart's.
const TraefikVersion = "3.7.1"

// TraefikValues fit the chart to [TraefikVersion], which lacks one of its options.
const TraefikValues = "{image: {tag: v" + TraefikVersion + "}, " +
	"providers: {kubernetesCRD: {defaultTLSResourcesNamespace: null}}}"

// Whoami is the package of the stand-in for the image of examples/hello. [Build] compiles it.
const Whoami = "./test/standin/whoami"
