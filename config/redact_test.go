package config_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

// These secrets are made up. Each has the word PLANTED in the part that must not be shown.
var (
	plantedKeys = []string{
		"AGE-SECRET-KEY-1QQPLANTEDQQQQ",
		"AGE-SECRET-KEY-PQ-1QQPLANTEDQQQQ",
		"-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlPLANTEDnNzaC1rZXkt\nPLANTED=\n-----END OPENSSH PRIVATE KEY-----\n",
		"-----BEGIN PGP PRIVATE KEY BLOCK-----\nComment: a\n\nlQPLANTED\n-----END PGP PRIVATE KEY BLOCK-----",
		"-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEPLANTEDAAAA",
		"users: [{user: {client-key-data: LS0tPLANTED}}]",
		`{"TunnelSecret": "PLANTEDc2VjcmV0"}`,
		"eyJhIjoiPLANTEDYWNjb3VudCIsInQi",
		"ucat_01PLANTED23456789",
		"ghp_PLANTED0123456789",
	}
	plantedURLs = []string{"https://me:PLANTED@example.com/a", "https://example.com/a?b=c&private_token=PLANTED"}
)

func TestRedact(t *testing.T) {
	for _, secret := range append(plantedURLs, plantedKeys...) {
		assert.NotContains(t, config.Redact("before "+secret+" after"), "PLANTED")

		encoded, err := json.Marshal([]string{secret, "after"})
		require.NoError(t, err)
		var decoded []string
		require.NoError(t, json.Unmarshal([]byte(config.Redact(string(encoded))), &decoded), secret)
		assert.NotContains(t, decoded[0], "PLANTED")
		assert.Equal(t, "after", decoded[1])
	}
	for _, harmless := range []string{
		"write ssh://git@host/path or git@host:path",
		"oci://example.com:5000/image@sha256:0123",
		"postgres://app:${PASSWORD}@db/app?sslmode=require&token=${TOKEN}",
		"the file with its AGE-SECRET-KEY line",
		"-----BEGIN CERTIFICATE-----\nMIIBMIIBMIIBMIIBMIIB\n-----END CERTIFICATE-----",
	} {
		assert.Equal(t, harmless, config.Redact(harmless))
	}
}

// placesIn returns a section for each setting of a type, with value in the place of that setting or of its key.
func placesIn(t reflect.Type, value string) []string {
	places := []string{value}
	wrap := func(format string, inner reflect.Type) {
		for _, place := range placesIn(inner, value) {
			places = append(places, fmt.Sprintf(format, place))
		}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return placesIn(t.Elem(), value)
	case reflect.Map:
		places = append(places, "{"+value+": null}")
		wrap(`{"a": %s}`, t.Elem())
	case reflect.Struct:
		places = append(places, "{"+value+": null}")
		for field := range t.Fields() {
			if key := field.Tag.Get("json"); key != "" && key != "-" {
				wrap(`{"`+key+`": %s}`, field.Type)
			}
		}
	default:
	}
	return places
}

func TestNoSettingRepeatsASecretThatWasPastedIntoIt(t *testing.T) {
	secrets := append([]string{"kind: Config\nusers: [{user: {token: PLANTED}}]"}, plantedKeys...)
	for _, secret := range append(secrets, plantedURLs...) {
		quoted, err := json.Marshal(secret)
		require.NoError(t, err)
		for section := range reflect.TypeFor[config.Stack]().Fields() {
			for _, place := range placesIn(section.Type, string(quoted)) {
				file := config.File{Values: map[string]string{"slipway:cluster": `{"provider": "sandbox"}`}}
				file.Values["slipway:"+section.Tag.Get("json")] = place
				if _, err := file.Stack(); err != nil {
					require.NotContains(t, strings.ToUpper(err.Error()), "PLANTED", place)
				}
			}
		}
	}
}

func TestASecretInAPlainSetting(t *testing.T) {
	assertProblems(t, []problemCase{
		{`gitops: {token:PLANTED}`, "gitops.token", "has no space after its colon"},
		{`gitops: {sops: {ageKeyFile: AGE-SECRET-KEY-PQ-1QQ}}`, "gitops.sops.ageKeyFile", "holds an age private key"},
		{`cluster: {provider: kind, name: wJa1rXUtnFEMI/K7MDENG/bPxRfiCYzQ9}`, "cluster.name", `"***" is not a valid`},
		{`cluster: {provider: kind, name: My_Production_Cluster_2026}`, "cluster.name", `"My_Production_Cluster_2026"`},
	})

	stack, err := parse(t, `gitops: {variables: {A: "https://me:pw@a.io"}, chart: {values: {a: "https://me:pw@a.io"}}}`)
	require.NoError(t, err, "it works, so it gets only a warning")
	assert.Equal(t, config.Secret("https://me:pw@a.io"), stack.GitOps.Chart.Values["a"])
}

func TestASettingThatWorksWithASecretIsNotRefused(t *testing.T) {
	const token = "ghp_PLANTED0123456789"
	for _, section := range []string{
		`cluster: {provider: kind, kind: {containerdPatches: ['password = "` + token + `"']}}`,
		`cluster: {provider: kind, gatewayAPI: {source: "https://example.com/a?private_token=` + token + `"}}`,
		`gitops: {url: "https://github.com/a/b", username: ` + token + `, token: {secure: "v1:x"}}`,
	} {
		_, err := parse(t, section)
		assert.NoError(t, err, section)
	}
	_, err := parse(t, `gitops: {username: AGE-SECRET-KEY-1QQ}`)
	assert.ErrorContains(t, err, "holds an age private key")
}

func TestAShortSecretInThePlaceOfItsSectionIsNotRepeated(t *testing.T) {
	for _, section := range []string{
		`upcloud: {clusterCredentials: "me:1234"}`,
		`gitops: {secrets: {hook: {data: pin1234}}}`,
		`gitops: {secrets: {hook: 1234}}`,
		`gitops: {secrets: pin1234}`,
	} {
		_, err := parse(t, section)
		require.ErrorContains(t, err, "the text given", section)
		assert.NotContains(t, err.Error(), "1234")
	}
}
