package harness

// The add-ons' programs, and those that stand for a public ACME server and its DNS.
var (
	// CertManager is controller, webhook, cainjector, acmesolver or startupapicheck, by its first argument.
	CertManager       = Program{"addons", "./certmanager", ""}
	MetalLBController = Program{"addons", "go.universe.tf/metallb/controller", ""}
	MetricsServer     = Program{"metrics-server", "sigs.k8s.io/metrics-server/cmd/metrics-server", ""}
	Pebble            = Program{"addons", "github.com/letsencrypt/pebble/v2/cmd/pebble", ""}
	PebbleDNS         = Program{"addons", "github.com/letsencrypt/pebble/v2/cmd/pebble-challtestsrv", ""}
)

// TraefikVersion is the newest at conda-forge, a few patches behind the chart's.
const TraefikVersion = "3.7.1"

// TraefikValues fit the chart to [TraefikVersion], which lacks one of its options.
const TraefikValues = "{image: {tag: v" + TraefikVersion + "}, " +
	"providers: {kubernetesCRD: {defaultTLSResourcesNamespace: null}}}"

// Whoami is the package of the stand-in for the image of examples/hello. [Build] compiles it.
const Whoami = "./test/standin/whoami"
