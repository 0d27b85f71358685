package engine

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestInputsRevealSecretsAtAnyDepth(t *testing.T) {
	secret := func(value any) map[string]any {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		return map[string]any{sig.Key: sig.Secret, "plaintext": string(text)}
	}
	route := map[string]any{"port": 22, "user": secret("admin")}
	resource := apitype.ResourceV3{Inputs: map[string]any{
		"api":           "public",
		"sshKey":        secret("key"),
		"controlPlanes": []any{secret(map[string]any{"route": route})},
	}}

	inputs, err := Inputs[protocol.Bootstrap](resource)
	require.NoError(t, err)
	assert.Equal(t, protocol.Connection{API: "public", SSHKey: "key"}, inputs.Connection)
	assert.Equal(t, []protocol.Placement{{Route: protocol.Route{Port: 22, User: "admin"}}}, inputs.ControlPlanes)
	assert.ElementsMatch(t, []string{"key", "a2V5", "admin", "YWRtaW4="}, Secrets([]apitype.ResourceV3{resource}))

	resource.Inputs["sshKey"] = map[string]any{sig.Key: sig.Secret, "ciphertext": "v1:a:b"}
	_, err = Inputs[protocol.Bootstrap](resource)
	assert.ErrorContains(t, err, "not decrypted")
}
