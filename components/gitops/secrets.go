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
	"github.com/slipway-platform/slipway/internal/protocol"
)

// secrets creates the Git credentials, the SOPS keys and the extra Secrets.
func (b builder) secrets(scope *scope.Scope, where layout) ([]pulumi.Resource, error) {
	files := &secretFiles{builder: b}
	all := map[string]pulumi.StringMap{}
	for name, extra := range b.Settings.Secrets {
		all[name] = pulumi.StringMap{}
		for key, value := range extra.Data {
			all[name][key] = value.Output()
		}
		for key, path := range extra.Files {
			all[name][key] = files.read(fmt.Sprintf("secrets[%q].files[%q]", name, key), path, nil).Output()
		}
	}
	if keys := b.sopsKeys(files); len(keys) > 0 {
		all[where.sopsSecret] = keys
	}
	if where.gitSecret != "" {
		credentials, err := b.gitCredentials(files, where.url)
		if err != nil {
			return nil, err
		}
		all[where.gitSecret] = credentials
	}
	if err := errors.Join(files.problems...); err != nil {
		return nil, err
	}
	var created []pulumi.Resource
	for _, name := range slices.Sorted(maps.Keys(all)) {
		// As data, not stringData, since a file need not be text.
		data := pulumi.StringMap{}
		for key, value := range all[name] {
			data[key] = value.ToStringOutput().ApplyT(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }).(pulumi.StringOutput)
		}
		secret, err := corev1.NewSecret(b.ctx, scope.Name("secret-"+name), &corev1.SecretArgs{Metadata: scope.Meta(name), Data: data}, scope.Parent)
		if err != nil {
			return nil, err
		}
		created = append(created, secret)
	}
	return created, nil
}

// sopsKeys are named with the endings by which Flux knows them.
func (b builder) sopsKeys(files *secretFiles) pulumi.StringMap {
	s, keys := b.Settings.SOPS, pulumi.StringMap{}
	if key := s.AgeKey + files.read("sops.ageKeyFile", s.AgeKeyFile, config.CheckAgeKey); key != "" {
		keys["sops.agekey"] = key.Output()
	}
	if key := s.PGPKey + files.read("sops.pgpKeyFile", s.PGPKeyFile, config.CheckPGPKey); key != "" {
		keys["sops.asc"] = key.Output()
	}
	return keys
}

func (b builder) gitCredentials(files *secretFiles, url string) (pulumi.StringMap, error) {
	s := b.Settings
	if !strings.HasPrefix(url, "ssh://") {
		if s.Token == "" {
			return nil, errors.New("gitops.token: is required, as the folder's GitRepository names a Secret; set it with --secret")
		}
		return pulumi.StringMap{"username": pulumi.String(s.Username), "password": s.Token.Output()}, nil
	}
	credentials := pulumi.StringMap{"known_hosts": pulumi.String(s.HostKeys())}
	if key := s.DeployKey + files.read("deployKeyFile", s.DeployKeyFile, config.CheckSSHKey); key != "" {
		credentials["identity"] = key.Output()
		return credentials, nil
	}
	key, err := protocol.NewKey(b.ctx, protocol.SSHKeyType, b.name+"-deploy-key", pulumi.Parent(b.component))
	if err != nil {
		return nil, err
	}
	b.component.DeployKey = key.Public
	credentials["identity"], credentials["identity.pub"] = key.Private, key.Public
	return credentials, nil
}

// secretFiles reads files and collects their problems, to report them all at once.
type secretFiles struct {
	builder
	problems []error
}

// read returns "" for no path. check may be nil.
func (f *secretFiles) read(key, path string, check func(string) (string, error)) config.Secret {
	if path == "" {
		return ""
	}
	data, err := config.ReadInput(path)
	text := string(data)
	if errors.Is(err, fs.ErrNotExist) && f.ctx.RunningWithMocks() {
		// A plan must work where there are no credentials, as on a pull request.
		_ = f.ctx.Log.Warn(fmt.Sprintf("gitops.%s: %q does not exist here, and `up` needs it.", key, path), &pulumi.LogArgs{Resource: f.component})
		return config.Deferred
	}
	if err == nil && check != nil {
		text, err = check(text)
	}
	if err != nil {
		f.problems = append(f.problems, fmt.Errorf("gitops.%s: %q: %w", key, path, err))
		return config.Deferred
	}
	return config.Secret(text)
}
