package preflight

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/project"
)

var (
	errNoBackend    = errors.New("there is no backend for the state; set PULUMI_BACKEND_URL, or run `pulumi login`")
	errNoPassphrase = errors.New("PULUMI_CONFIG_PASSPHRASE is not set; export the passphrase of this stack's secrets")
)

func missingCloudCredentials(file *config.File, result Result) []error {
	return cloud.MissingCredentials(account.Stack{
		Settings: result.Settings,
		Planned:  result.Planned(),
		Config:   func() (map[string]string, error) { return file.Values, nil },
	})
}

// Backend returns the URL of the stack's backend. It is empty if nothing names one.
func Backend(stack *project.Stack) string {
	if stack.IsLocal() {
		return "file://" + stack.Project.Dir
	}
	login, _ := workspace.GetStoredCredentials() // Pulumi reports a login that cannot be read.
	return cmp.Or(os.Getenv("PULUMI_BACKEND_URL"), stack.Project.Backend, login.Current)
}

func inPulumiCloud(stack *project.Stack) bool {
	backend := Backend(stack)
	return strings.HasPrefix(backend, "http") || (backend == "" && os.Getenv("PULUMI_ACCESS_TOKEN") != "")
}

// needsPassphrase is false where a service keeps the key of the secrets, as Pulumi Cloud does by itself.
func needsPassphrase(stack *project.Stack, file *config.File) bool {
	return file.NeedsPassphrase || (file.SecretsProvider == "" && !inPulumiCloud(stack))
}

// missingBackend reports what Pulumi lacks to open the state and its secrets.
func missingBackend(stack *project.Stack, file *config.File) []error {
	if stack.IsLocal() {
		return nil
	}
	var missing []error
	_, loginErr := workspace.GetStoredCredentials()
	if Backend(stack) == "" && !inPulumiCloud(stack) && loginErr == nil {
		missing = append(missing, errNoBackend)
	}
	_, hasVariable := os.LookupEnv(passphraseVariable)
	hasFile := os.Getenv(passphraseFile) != ""
	if needsPassphrase(stack, file) && !hasVariable && !hasFile {
		missing = append(missing, errNoPassphrase)
	}
	return missing
}

// checkPassphrase allows the public passphrase only to a stack whose cluster is a throwaway one on this machine.
func checkPassphrase(result Result, passphrase string) error {
	if result.Settings != nil {
		return result.Settings.CheckPassphrase(passphrase)
	}
	if passphrase != config.PublicPassphrase {
		return nil
	}
	const remedy = "use a stack other than dev and sandbox, with a PULUMI_CONFIG_PASSPHRASE of your own"
	if result.Plan == nil {
		return errors.New("nothing shows beforehand that this program keeps real credentials from the public " +
			"passphrase; " + remedy)
	}
	hasThrowaway := result.MayHave(protocol.KindCluster) || result.MayHave(protocol.SandboxCluster)
	hasReal := result.MayHave(protocol.BootstrapType) || result.MayHave(protocol.ExistingCluster)
	if len(result.Planned()) == 0 || (hasThrowaway && !hasReal) {
		return nil
	}
	return errors.New("the program deploys to more than kind or a sandbox, which would put real credentials under " +
		"the public passphrase; " + remedy)
}
