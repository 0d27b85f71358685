package drift

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARetainedReleaseOfTheUsersIsNotTakenForFluxs(t *testing.T) {
	for parent, want := range map[resource.URN]bool{
		"urn:pulumi:dev::shop::slipway:index:Cluster$slipway:index:Networking::cluster": true,
		"urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev":                           false,
		"": false,
	} {
		outputs := map[string]any{"name": "database"}
		release, err := ReleaseOf(apitype.ResourceV3{Parent: parent, RetainOnDelete: true, Outputs: outputs})
		require.NoError(t, err)
		assert.Equal(t, want, release.meantForFlux, parent)
	}
}
