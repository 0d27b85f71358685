package gitops

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// hasCredentials tells whether a token or a deploy key is given.
func (b builder) hasCredentials() bool {
	return b.Token != nil || b.DeployKey != nil || b.Settings.DeployKeyFile != ""
}

// bringsOwnLogin tells whether gitops.secrets holds the whole login, as it does for a GitHub App.
func (b builder) bringsOwnLogin(flux installation) bool {
	own, given := b.Settings.Secrets[flux.gitSecret]
	if !given || b.hasCredentials() {
		return false
	}
	_, inData := own.Data["identity"]
	_, inFiles := own.Files["identity"]
	return !flux.ssh || inData || inFiles
}

// gitCredentials returns the content of the Secret that Flux logs in with. For SSH without a key, it generates one.
func (b builder) gitCredentials(files *secretFiles, flux installation) (pulumi.StringMap, error) {
	if !flux.ssh {
		if b.Token == nil {
			return nil, fmt.Errorf("gitops.token: is required, as the folder's GitRepository names a Secret; "+
				"set it with --secret, or give the whole Secret as gitops.secrets[%q]", flux.gitSecret)
		}
		return pulumi.StringMap{"username": b.Username, "password": b.Token}, nil
	}
	credentials := pulumi.StringMap{"known_hosts": pulumi.String(b.Settings.HostKeys())}
	var notRSA bool
	switch {
	case b.DeployKey != nil:
		credentials["identity"] = b.DeployKey
		notRSA = isKnownNotRSA(b.Settings.DeployKey)
	case b.Settings.DeployKeyFile != "":
		key := files.read("deployKeyFile", b.Settings.DeployKeyFile, config.CheckSSHKey)
		credentials["identity"] = key.Output()
		notRSA = isKnownNotRSA(key)
	default:
		key, err := bindings.NewSSHKey(b.ctx, b.name+"-deploy-key", pulumi.Parent(b.component))
		if err != nil {
			return nil, err
		}
		b.component.DeployKey = key.Public
		credentials["identity"] = key.Private
		credentials["identity.pub"] = key.Public
		notRSA = true
	}
	if notRSA && isAzureDevOps(flux.url) {
		b.warn("gitops.deployKey: Azure DevOps takes only RSA keys, and this one is of another kind; " +
			"make one with `ssh-keygen -t rsa -b 4096 -N ''`, and set deployKey or deployKeyFile to it.")
	}
	return credentials, nil
}

// isKnownNotRSA is false for a key that cannot be read here, such as one that is still encrypted.
func isKnownNotRSA(key config.Secret) bool {
	signer, err := ssh.ParsePrivateKey([]byte(key))
	return err == nil && signer.PublicKey().Type() != ssh.KeyAlgoRSA
}

func isAzureDevOps(repository string) bool {
	remote, err := url.Parse(repository)
	if err != nil {
		return false
	}
	host := strings.ToLower(remote.Hostname())
	return host == "ssh.dev.azure.com" || strings.HasSuffix(host, ".visualstudio.com")
}
