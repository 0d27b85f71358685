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

// Whoami is the package of the stand-in for the image of examples/hello. [Build] compiles it.
const Whoami = "./test/standin/whoami"
