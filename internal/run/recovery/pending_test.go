package recovery

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
)

func TestAPendingCreateStaysUnlessSomethingLooksForIt(t *testing.T) {
	const server = "upcloud:index/server:Server"
	for name, c := range map[string]struct {
		qualifiedType, provider string
		forgotten               bool
	}{
		"an object":                   {"kubernetes:core/v1:Secret", "kubernetes::cluster", true},
		"our server":                  {"slipway:index:Machines$" + server, "upcloud::default_0_18_0", true},
		"a server without our labels": {server, "upcloud::default_0_18_0", false},
		"a server in another account": {"slipway:index:Machines$" + server, "upcloud::other", false},
		"a server at another cloud":   {"slipway:index:Cluster$acme:index:Server", "acme::default", false},
	} {
		t.Run(name, func(t *testing.T) {
			urn := resource.URN("urn:pulumi:prod::slipway::" + c.qualifiedType + "::web")
			begun := apitype.ResourceV3{
				URN:      urn,
				Type:     urn.Type(),
				Custom:   true,
				Provider: "urn:pulumi:prod::slipway::pulumi:providers:" + c.provider + "::id",
			}
			assert.Equal(t, c.forgotten, isFoundAgain(begun))
		})
	}
}
