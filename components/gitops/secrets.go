package gitops

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// newSecrets creates the Git credentials, the SOPS keys and the extra Secrets.
func (b builder) newSecrets(objects *scope.Scope, flux installation) ([]pulumi.Resource, error) {
	files := &secretFiles{builder: b}
	contents := b.extraSecrets(files)
	keys := b.sopsKeys(files)
	if len(keys) > 0 {
		contents[flux.sopsSecret] = keys
	}
	if flux.gitSecret != "" {
		credentials, err := b.gitCredentials(files, flux)
		if err != nil {
			return nil, err
		}
		contents[flux.gitSecret] = credentials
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
	keys := pulumi.StringMap{}
	if sops.AgeKey != "" {
		keys["sops.agekey"] = sops.AgeKey.Output()
	}
	if sops.PGPKey != "" {
		keys["sops.asc"] = sops.PGPKey.Output()
	}
	return keys
}

// gitCredentials returns the content of the Secret that Flux logs in with. For SSH without a key, it generates one.
func (b builder) gitCredentials(files *secretFiles, flux installation) (pulumi.StringMap, error) {
	if !flux.ssh {
		if b.Token == nil {
			return nil, errors.New("gitops.token: is required, as the folder's GitRepository names a Secret; " +
				"set it with --secret")
		}
		return pulumi.StringMap{"username": b.Username, "password": b.Token}, nil
	}
	credentials := pulumi.StringMap{"known_hosts": pulumi.String(b.Settings.HostKeys())}
	switch {
	case b.DeployKey != nil:
		credentials["identity"] = b.DeployKey
	case b.Settings.DeployKeyFile != "":
		credentials["identity"] = files.read("deployKeyFile", b.Settings.DeployKeyFile, config.CheckSSHKey).Output()
	default:
		key, err := bindings.NewSSHKey(b.ctx, b.name+"-deploy-key", pulumi.Parent(b.component))
		if err != nil {
			return nil, err
		}
		b.component.DeployKey = key.Public
		credentials["identity"] = key.Private
		credentials["identity.pub"] = key.Public
	}
	return credentials, nil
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
