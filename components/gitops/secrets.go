package gitops

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// newSecrets creates the Git credentials, the SOPS keys and the extra Secrets.
func (b builder) newSecrets(objects *scope.Scope, flux installation) ([]pulumi.Resource, error) {
	files := &secretFiles{builder: b}
	contents := b.extraSecrets(files)
	keys := b.sopsKeys(files)
	if len(keys) > 0 {
		b.addTo(contents, flux.sopsSecret, keys)
	}
	if flux.gitSecret != "" && !b.bringsOwnLogin(flux) {
		credentials, err := b.gitCredentials(files, flux)
		if err != nil {
			return nil, err
		}
		b.addTo(contents, flux.gitSecret, credentials)
	}
	if err := errors.Join(files.problems...); err != nil {
		return nil, err
	}
	var created []pulumi.Resource
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		secret, err := corev1.NewSecret(b.ctx, objects.Name("secret-"+name), &corev1.SecretArgs{
			Metadata: objects.Meta(name),
			// This is data and not stringData, since a file need not be text.
			Data: inBase64(contents[name]),
		}, objects.Parent)
		if err != nil {
			return nil, err
		}
		created = append(created, secret)
	}
	return created, nil
}

// addTo adds Slipway's values to a Secret, and keeps those that the user has given it in gitops.secrets.
func (b builder) addTo(contents map[string]pulumi.StringMap, name string, values pulumi.StringMap) {
	if contents[name] == nil {
		contents[name] = pulumi.StringMap{}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if _, given := contents[name][key]; given {
			b.warn(fmt.Sprintf("gitops.secrets[%q]: %q is not used, as other settings of gitops fill it; remove it.",
				name, key))
		}
		contents[name][key] = values[key]
	}
}

func inBase64(values pulumi.StringMap) pulumi.StringMap {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	encoded := pulumi.StringMap{}
	for key, value := range values {
		encoded[key] = value.ToStringOutput().ApplyT(encode).(pulumi.StringOutput)
	}
	return encoded
}

// extraSecrets returns the content of each of the user's own Secrets, by name.
func (b builder) extraSecrets(files *secretFiles) map[string]pulumi.StringMap {
	contents := map[string]pulumi.StringMap{}
	for name, extra := range b.Settings.Secrets {
		content := pulumi.StringMap{}
		for key, value := range extra.Data {
			content[key] = value.Output()
		}
		for key, path := range extra.Files {
			setting := fmt.Sprintf("secrets[%q].files[%q]", name, key)
			content[key] = files.read(setting, path, nil).Output()
		}
		contents[name] = content
	}
	return contents
}

// sopsKeys names each key with the ending by which Flux knows its kind.
func (b builder) sopsKeys(files *secretFiles) pulumi.StringMap {
	sops := b.Settings.SOPS
	if sops.AgeKeyFile != "" {
		sops.AgeKey = files.read("sops.ageKeyFile", sops.AgeKeyFile, config.CheckAgeKey)
	}
	if sops.PGPKeyFile != "" {
		sops.PGPKey = files.read("sops.pgpKeyFile", sops.PGPKeyFile, config.CheckPGPKey)
	}
	if strings.Contains(string(sops.AgeKey), "AGE-SECRET-KEY-PQ-") && b.installsFluxWithoutPostQuantum() {
		b.warn("gitops.sops: the age key is a post-quantum one, which Flux can use only from version 2.9; " +
			"set gitops.chart.version to a chart that has it, or run age-keygen without -pq.")
	}
	keys := pulumi.StringMap{}
	if sops.AgeKey != "" {
		keys["sops.agekey"] = sops.AgeKey.Output()
	}
	if sops.PGPKey != "" {
		keys["sops.asc"] = sops.PGPKey.Output()
	}
	return keys
}

// secretFiles reads files and collects their problems, to report them all at once.
type secretFiles struct {
	builder
	problems []error
}

// read returns the content of the file that a setting names, or a placeholder if there is a problem. check may be nil.
func (f *secretFiles) read(setting, path string, check func(string) (string, error)) config.Secret {
	if path == "" {
		return ""
	}
	data, err := config.ReadInput(path)
	if errors.Is(err, fs.ErrNotExist) && f.ctx.RunningWithMocks() {
		// A plan must work where there are no credentials, as on a pull request.
		f.warn(fmt.Sprintf("gitops.%s: %q does not exist here, and `up` needs it.", setting, path))
		return config.Deferred
	}
	text := string(data)
	if err == nil && check != nil {
		text, err = check(text)
	}
	if err != nil {
		f.problems = append(f.problems, fmt.Errorf("gitops.%s: %q: %w", setting, path, err))
		return config.Deferred
	}
	return config.Secret(text)
}
