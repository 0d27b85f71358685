package bindings

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// mirrors pairs each Args struct with the type into which the plugin decodes it.
var mirrors = map[reflect.Type]reflect.Type{
	reflect.TypeFor[AdminKubeconfigArgs](): reflect.TypeFor[protocol.AdminKubeconfig](),
	reflect.TypeFor[AnswerArgs]():          reflect.TypeFor[protocol.Answer](),
	reflect.TypeFor[BackupArgs]():          reflect.TypeFor[protocol.Backup](),
	reflect.TypeFor[BootstrapArgs]():       reflect.TypeFor[protocol.Bootstrap](),
	reflect.TypeFor[CRDBundleArgs]():       reflect.TypeFor[protocol.CRDBundle](),
	reflect.TypeFor[ClusterCheckArgs]():    reflect.TypeFor[protocol.ClusterCheck](),
	reflect.TypeFor[ClusterSpecArgs]():     reflect.TypeFor[protocol.ClusterSpec](),
	reflect.TypeFor[ConnectionArgs]():      reflect.TypeFor[protocol.Connection](),
	reflect.TypeFor[CoreDNSArgs]():         reflect.TypeFor[protocol.CoreDNS](),
	reflect.TypeFor[DNSHostsArgs]():        reflect.TypeFor[protocol.DNSHosts](),
	reflect.TypeFor[ExistingClusterArgs](): reflect.TypeFor[protocol.Existing](),
	reflect.TypeFor[FluxInstallArgs]():     reflect.TypeFor[protocol.FluxInstall](),
	reflect.TypeFor[FluxSyncArgs]():        reflect.TypeFor[protocol.FluxSync](),
	reflect.TypeFor[HostArgs]():            reflect.TypeFor[protocol.Host](),
	reflect.TypeFor[MemberArgs]():          reflect.TypeFor[protocol.Member](),
	reflect.TypeFor[NodeArgs]():            reflect.TypeFor[protocol.Node](),
	reflect.TypeFor[PlacementArgs]():       reflect.TypeFor[protocol.Placement](),
	reflect.TypeFor[RolloutArgs]():         reflect.TypeFor[protocol.Rollout](),
	reflect.TypeFor[RouteArgs]():           reflect.TypeFor[protocol.Route](),
	reflect.TypeFor[SetupArgs]():           reflect.TypeFor[protocol.Setup](),
	reflect.TypeFor[WorkloadsArgs]():       reflect.TypeFor[protocol.Workloads](),
}

// resolvesTo gives the plain type of each kind of Input.
var resolvesTo = map[reflect.Type]reflect.Type{
	reflect.TypeFor[pulumi.StringInput](): reflect.TypeFor[string](),
	reflect.TypeFor[pulumi.StringMap]():   reflect.TypeFor[map[string]string](),
	reflect.TypeFor[RouteInput]():         reflect.TypeFor[protocol.Route](),
}

// property is a field as the plugin sees it.
type property struct {
	Type     string
	Optional bool
}

// properties lists the fields of an Args struct or a protocol type by their JSON names.
func properties(t reflect.Type) map[string]property {
	found := map[string]property{}
	for field := range t.Fields() {
		if field.Anonymous {
			maps.Copy(found, properties(field.Type))
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		found[name] = property{
			Type:     plainType(field.Type),
			Optional: options == "omitempty" || field.Tag.Get("input") == "optional",
		}
	}
	return found
}

func plainType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return plainType(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + plainType(t.Elem())
	case mirrors[t] != nil:
		return mirrors[t].String()
	case resolvesTo[t] != nil:
		return resolvesTo[t].String()
	default:
		return t.String()
	}
}

func TestArgsMirrorTheirProtocolTypes(t *testing.T) {
	for args, decoded := range mirrors {
		assert.Equal(t, properties(decoded), properties(args), "%s differs from %s", args, decoded)
	}
}

func TestEveryArgsStructHasAMirror(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	declaration := regexp.MustCompile(`(?m)^type (\w+Args) struct`)
	var declared, mirrored []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			declared = append(declared, match[1])
		}
	}
	for args := range mirrors {
		mirrored = append(mirrored, args.Name())
	}
	assert.ElementsMatch(t, declared, mirrored)
}

func TestOutputsAreInThePluginsState(t *testing.T) {
	// The state of a resource holds both its inputs and its outputs.
	for resource, state := range map[reflect.Type][]reflect.Type{
		reflect.TypeFor[Answer]():    {reflect.TypeFor[protocol.AnswerOutputs]()},
		reflect.TypeFor[Bootstrap](): {reflect.TypeFor[protocol.BootstrapOutputs]()},
		reflect.TypeFor[Cluster]():   {reflect.TypeFor[protocol.KindOutputs]()},
		reflect.TypeFor[Host]():      {reflect.TypeFor[protocol.Host](), reflect.TypeFor[protocol.HostOutputs]()},
		reflect.TypeFor[Key]():       {reflect.TypeFor[protocol.KeyPair]()},
	} {
		var names []string
		for _, part := range state {
			names = slices.AppendSeq(names, maps.Keys(properties(part)))
		}
		for field := range resource.Fields() {
			if !field.Anonymous {
				assert.Contains(t, names, field.Tag.Get("pulumi"), resource)
			}
		}
	}
}
