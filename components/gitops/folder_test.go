package gitops_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

const (
	namesLogin      = "secretRef: {name: login}"
	decrypts        = "decryption: {provider: sops, secretRef: {name: keys}}"
	encryptedSecret = "{apiVersion: v1, kind: Secret, metadata: {name: webhook}, sops: {version: 3.10.2}}"
)

// folder describes a flux-system folder. repository and kustomization are more fields of those objects' specs.
type folder struct {
	url, repository, kustomization, extraObject string
}

func (f folder) args(t *testing.T, settings config.GitOps) gitops.Args {
	t.Helper()
	objects := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet}
spec: {url: %q, %s}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: fleet, namespace: flux-system}
spec: {sourceRef: {name: fleet}, %s}
---
%s`, cmp.Or(f.url, httpsURL), f.repository, f.kustomization, f.extraObject)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "objects.yaml"), []byte(objects), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [objects.yaml]"), 0o600))
	settings.KustomizationPath = dir
	return gitops.Args{Settings: settings, Cluster: cluster.Info{Kubeconfig: pulumi.String("{}")}}
}

// secretRecorder keeps the content of the one Secret that a program makes, which a plan would hide.
type secretRecorder struct {
	sync.Mutex
	content map[string]string
}

func (r *secretRecorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.TypeToken == "kubernetes:core/v1:Secret" {
		r.Lock()
		defer r.Unlock()
		r.content = map[string]string{}
		for key, value := range args.Inputs["data"].SecretValue().Element.ObjectValue() {
			if value.IsSecret() {
				value = value.SecretValue().Element
			}
			text, err := base64.StdEncoding.DecodeString(value.StringValue())
			if err != nil {
				return "", nil, err
			}
			r.content[string(key)] = string(text)
		}
	}
	return args.Name, args.Inputs, nil
}

func (*secretRecorder) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return resource.PropertyMap{}, nil
}

func ownSecret(name, key, value string) map[string]config.ExtraSecret {
	return map[string]config.ExtraSecret{name: {Data: map[string]config.Secret{key: config.Secret(value)}}}
}

func TestASecretThatTheFolderNamesKeepsTheUsersValues(t *testing.T) {
	for name, test := range map[string]struct {
		folder   folder
		settings config.GitOps
		want     map[string]string
	}{
		"a GitHub App": {
			folder:   folder{repository: namesLogin},
			settings: config.GitOps{Secrets: ownSecret("login", "githubAppID", "7")},
			want:     map[string]string{"githubAppID": "7"},
		},
		"under the usual name": {
			folder:   folder{repository: "secretRef: {name: flux-system}"},
			settings: config.GitOps{Secrets: ownSecret("flux-system", "githubAppID", "7")},
			want:     map[string]string{"githubAppID": "7"},
		},
		"a CA beside the token": {
			folder:   folder{repository: namesLogin},
			settings: config.GitOps{Username: "bot", Token: "token", Secrets: ownSecret("login", "ca.crt", "CA")},
			want:     map[string]string{"ca.crt": "CA", "username": "bot", "password": "token"},
		},
		"an SSH identity": {
			folder:   folder{url: "ssh://git@github.com/team/fleet", repository: namesLogin},
			settings: config.GitOps{Secrets: ownSecret("login", "identity", "key")},
			want:     map[string]string{"identity": "key"},
		},
		"a Vault token beside the age key": {
			folder: folder{kustomization: decrypts},
			settings: config.GitOps{
				SOPS:    config.SOPS{AgeKey: "AGE-SECRET-KEY-1"},
				Secrets: ownSecret("keys", "sops.vault-token", "token"),
			},
			want: map[string]string{"sops.vault-token": "token", "sops.agekey": "AGE-SECRET-KEY-1\n"},
		},
	} {
		args := test.folder.args(t, test.settings)
		recorder := &secretRecorder{}
		err := pulumi.RunErr(func(ctx *pulumi.Context) error {
			_, err := gitops.New(ctx, "git", &args)
			return err
		}, pulumi.WithMocks("project", "stack", recorder))
		require.NoError(t, err, name)
		assert.Equal(t, test.want, recorder.content, name)
	}
}

func TestFoldersThatCannotWorkAreRefused(t *testing.T) {
	for message, broken := range map[string]folder{
		`give the whole Secret as gitops.secrets["login"]`:                      {repository: namesLogin},
		"encrypted Secret webhook, but the folder's Kustomization does not dec": {extraObject: encryptedSecret},
	} {
		_, err := plantest.Try(program(broken.args(t, config.GitOps{}), "git"))
		assert.ErrorContains(t, err, message)
	}
}

func TestWarningsAboutFolders(t *testing.T) {
	encrypted := folder{kustomization: decrypts, extraObject: encryptedSecret}
	for name, test := range map[string]struct {
		folder   folder
		settings config.GitOps
		want     string
	}{
		"no key to decrypt with": {folder: encrypted, want: "until the Secret keys has the key of Secret webhook"},
		"a key to decrypt with": {
			folder:   encrypted,
			settings: config.GitOps{SOPS: config.SOPS{AgeKey: "AGE-SECRET-KEY-1"}},
		},
		"an unused token": {settings: config.GitOps{Token: "token"}, want: "names no Secret"},
		"a password given twice": {
			folder:   folder{repository: namesLogin},
			settings: config.GitOps{Token: "token", Secrets: ownSecret("login", "password", "other")},
			want:     `gitops.secrets["login"]: "password" is not used`,
		},
	} {
		r := plantest.Run(t, program(test.folder.args(t, test.settings), "git"))
		assertWarning(t, r, test.want, name)
	}
}

// assertWarning asks for no warning at all if want is empty.
func assertWarning(t *testing.T, r plantest.Result, want, name string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, r.Warnings, name)
		return
	}
	assert.Contains(t, strings.Join(r.Warnings, "\n"), want, name)
}
