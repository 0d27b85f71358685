package compare

import (
	"context"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// backend holds one key, which has a secret in it.
type backend struct{ key, deployed, decrypted string }

func (b backend) DeployedConfig(context.Context) (auto.ConfigMap, error) {
	return auto.ConfigMap{b.key: {Value: b.deployed, Secret: true}}, nil
}

func (b backend) Config(context.Context) (map[string]string, error) {
	return map[string]string{b.key: b.decrypted}, nil
}

func TestDeployedSecretsAreSealedAgain(t *testing.T) {
	tests := map[string]struct {
		backend
		stored, want string
	}{
		"an unchanged secret keeps its ciphertext": {
			backend: backend{"slipway:gitops", `{"branch":"a","token":"t"}`, `{"branch":"b","token":"t"}`},
			stored:  `{"branch":"b","token":{"secure":"c"}}`,
			want:    `{"branch":"a","token":{"secure":"c"}}`,
		},
		"a changed secret": {
			backend: backend{"slipway:gitops", `{"token":"old"}`, `{"token":"new"}`},
			stored:  `{"token":{"secure":"c"}}`,
			want:    `{"token":{"secure":"as deployed"}}`,
		},
		"a section that is gone": {
			backend: backend{key: "slipway:gitops", deployed: `{"url":"u","sops":{"ageKey":"old"}}`},
			want:    `{"url":"u","sops":{"ageKey":{"secure":"as deployed"}}}`,
		},
		"Helm values, of which any text may be a secret": {
			backend: backend{
				key:       "slipway:ingress",
				deployed:  `{"chart":{"values":{"same":"a","number":1,"list":[{"gone":"old"}]}}}`,
				decrypted: `{"chart":{"values":{"same":"a"}}}`,
			},
			stored: `{"chart":{"values":{"same":"a"}}}`,
			want:   `{"chart":{"values":{"same":"a","number":1,"list":[{"gone":{"secure":"as deployed"}}]}}}`,
		},
		"a key of the project's own": {
			backend: backend{"shop:token", "old", "new"},
			stored:  `{"secure":"c"}`,
			want:    `{"secure":"as deployed"}`,
		},
	}
	for name, test := range tests {
		file := &config.File{HasSecrets: true, Values: map[string]string{test.key: test.stored}}
		values, err := deployedValues(t.Context(), test.backend, file)
		require.NoError(t, err, name)
		assert.JSONEq(t, test.want, values[test.key], name)
	}

	_, err := deployedValues(t.Context(), backend{key: "slipway:gitops", deployed: undecryptable}, &config.File{})
	assert.ErrorContains(t, err, "encrypted with another key")
}

func TestOtherKeysAreNotJudgedAndShowNoValue(t *testing.T) {
	before := map[string]string{"slipway:ingress": "{}", "shop:same": `{"a": 1}`, "cloud:token": "old"}
	after := map[string]string{"shop:same": `{"a":1}`, "cloud:token": "new"}
	want := edit.Edit{Key: "cloud:token", Verdict: edit.NotJudged, Unknown: "This key is not Slipway's."}
	assert.Equal(t, []edit.Edit{want}, otherEdits(before, after))
}
