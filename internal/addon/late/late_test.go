package late_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/components/addons"
	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// These tests go through the components, since what matters is that each of their inputs acts like its setting.

const (
	tunnelID    = "00000000-0000-4000-8000-000000000001"
	credentials = `{"AccountTag":"account","TunnelID":"` + tunnelID + `","TunnelSecret":"cGxhbnRlZA=="}`
	httpsURL    = "https://example.com/fleet"
	sshURL      = "git@github.com:team/fleet.git"
)

var (
	stack       = plan.Stack{Project: "slipway", Name: "test"}
	tunnelToken = base64.StdEncoding.EncodeToString([]byte(`{"a":"account","t":"` + tunnelID + `","s":"cGxhbnRlZA=="}`))
	info        = cluster.Info{
		Kubeconfig: pulumi.String("{}"),
		Facts:      map[string]string{"SLIPWAY_CLUSTER_NAME": "test"},
	}
)

func deployKey() string {
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(block))
}

// deployFunc registers components with a value given as a setting, as an input, or both.
type deployFunc func(ctx *pulumi.Context, setting string, input pulumi.StringInput) error

// field is a setting that can also be given as an input.
type field struct {
	name   string
	deploy deployFunc
	// good is not in its usual spelling where the setting has one. bad is empty if any text will do.
	good, bad string
	// inputWins tells that giving both forms is only warned of.
	inputWins bool
}

var fields = []field{
	{name: "public domain", deploy: withDomain, good: "Apps.Example.com.", bad: "no domain"},
	{name: "local domain", deploy: withDomain, good: "apps.localhost", bad: "dotless"},
	{name: "Cloudflare token", deploy: withCloudflareToken, good: "planted\n"},
	{name: "HTTPS URL", deploy: withGitURL(false), good: httpsURL, bad: "https://me:planted@example.com/fleet"},
	{name: "SSH URL", deploy: withGitURL(true), good: sshURL, bad: "git@example.com:team/fleet.git"},
	{name: "Git user", deploy: withGitUser, good: "deployer"},
	{name: "Git token", deploy: withGitToken, good: " planted"},
	{name: "deploy key", deploy: withDeployKey, good: deployKey(), bad: "planted"},
	{name: "tunnel token", deploy: withTunnelToken, good: tunnelToken, bad: "planted", inputWins: true},
	{name: "tunnel credentials", deploy: withTunnelCredentials, good: credentials, bad: "planted"},
	{name: "host name", deploy: withHostname, good: "App.example.com", bad: "https://app.example.com"},
	{name: "hidden host name", deploy: withHostname, good: "app.example.com", bad: "first.example.com"},
}

func withDomain(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	settings := config.Ingress{Domain: setting}
	certs, err := certmanager.New(ctx, "certs", &certmanager.Args{
		Settings: config.CertManager{ACME: &config.ACME{Email: "ops@example.com", CloudflareToken: "token"}},
		Ingress:  settings,
		Domain:   input,
	})
	if err != nil {
		return err
	}
	web, err := ingress.New(ctx, "web", &ingress.Args{Settings: settings, Domain: input, Issuer: certs.WildcardIssuer})
	if err != nil {
		return err
	}
	_, err = addons.New(ctx, "apps", &addons.Args{
		Settings:   map[string]config.Addon{"hello": {Path: "../../../examples/hello", URL: "https://a.${SLIPWAY_DOMAIN}"}},
		Cluster:    info,
		Facts:      []pulumi.StringMap{web.Facts()},
		IngressURL: pulumi.String("https://127.0.0.1"),
	})
	return err
}

func withCloudflareToken(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	acme := &config.ACME{Email: "ops@example.com", CloudflareToken: config.Secret(setting)}
	_, err := certmanager.New(ctx, "certs", &certmanager.Args{
		Settings:        config.CertManager{ACME: acme},
		Ingress:         config.Ingress{Enabled: new(false)},
		CloudflareToken: input,
	})
	return err
}

func withGitURL(ssh bool) deployFunc {
	return func(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
		settings := config.GitOps{URL: setting, Wait: true}
		_, err := gitops.New(ctx, "git", &gitops.Args{Settings: settings, Cluster: info, URL: input, SSH: ssh})
		return err
	}
}

func withGitUser(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	settings := config.GitOps{URL: httpsURL, Username: setting, Token: "token"}
	_, err := gitops.New(ctx, "git", &gitops.Args{Settings: settings, Username: input})
	return err
}

func withGitToken(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	settings := config.GitOps{URL: httpsURL, Token: config.Secret(setting)}
	_, err := gitops.New(ctx, "git", &gitops.Args{Settings: settings, Token: input})
	return err
}

func withDeployKey(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	settings := config.GitOps{URL: sshURL, DeployKey: config.Secret(setting)}
	_, err := gitops.New(ctx, "git", &gitops.Args{Settings: settings, DeployKey: input})
	return err
}

func withTunnelToken(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	_, err := tunnel.New(ctx, "edge", &tunnel.Args{Settings: config.Tunnel{Token: config.Secret(setting)}, Token: input})
	return err
}

func withTunnelCredentials(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	settings := config.Tunnel{
		Credentials: config.Secret(setting),
		Routes:      []config.Route{{Hostname: "app.example.com", Service: "shop/app:80"}},
	}
	_, err := tunnel.New(ctx, "edge", &tunnel.Args{Settings: settings, Credentials: input})
	return err
}

func withHostname(ctx *pulumi.Context, setting string, input pulumi.StringInput) error {
	args := &tunnel.Args{Settings: config.Tunnel{Credentials: credentials}, Ingress: pulumi.String("https://ingress")}
	if setting != "" {
		args.Settings.Routes = []config.Route{{Hostname: "first.example.com"}, {Hostname: setting, Path: "^/api"}}
	}
	if input != nil {
		args.Routes = []tunnel.Route{{Hostname: pulumi.String("first.example.com")}, {Hostname: input, Path: "^/api"}}
	}
	_, err := tunnel.New(ctx, "edge", args)
	return err
}

// run plans a deployed stack, in which a secret shows as a digest, so that secrets can be compared too.
func run(deploy deployFunc, setting string, input pulumi.StringInput) (*plan.Plan, error) {
	program := func(ctx *pulumi.Context) error { return deploy(ctx, setting, input) }
	return plan.RunDeployed(program, stack, func(plan.Resource) bool { return false })
}

// inputForms gives a value as a plain input and as an output.
func inputForms(value string) []pulumi.StringInput {
	return []pulumi.StringInput{pulumi.String(value), pulumi.String(value).ToStringOutput()}
}

func urns(p *plan.Plan) []string {
	var all []string
	for _, resource := range p.Resources {
		all = append(all, resource.URN)
	}
	return all
}

func TestAnInputGivesTheSameResourcesAsItsSetting(t *testing.T) {
	for _, field := range fields {
		t.Run(field.name, func(t *testing.T) {
			want, err := run(field.deploy, field.good, nil)
			require.NoError(t, err)
			for _, input := range inputForms(field.good) {
				got, err := run(field.deploy, "", input)
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
		})
	}
}

func TestABadInputGetsTheErrorOfItsSetting(t *testing.T) {
	for _, field := range fields {
		if field.bad == "" {
			continue
		}
		t.Run(field.name, func(t *testing.T) {
			_, want := run(field.deploy, field.bad, nil)
			require.Error(t, want)
			for _, input := range inputForms(field.bad) {
				_, err := run(field.deploy, "", input)
				require.ErrorContains(t, err, want.Error())
				assert.NotContains(t, err.Error(), "planted")
			}
		})
	}
}

func TestAnEmptyInputIsRefused(t *testing.T) {
	for _, field := range fields {
		for _, input := range inputForms("") {
			_, err := run(field.deploy, "", input)
			assert.ErrorContains(t, err, "is given as an input, whose value is empty", field.name)
		}
	}
}

func TestBothFormsAreRefused(t *testing.T) {
	const message = "is set together with Args."
	for _, field := range fields {
		result, err := run(field.deploy, field.good, pulumi.String(field.good))
		if !field.inputWins {
			assert.ErrorContains(t, err, message, field.name)
			continue
		}
		require.NoError(t, err, field.name)
		assert.Contains(t, strings.Join(result.Warnings, "\n"), message, field.name)
	}
}

func TestAnUnknownInputHidesNoResource(t *testing.T) {
	for _, field := range fields {
		t.Run(field.name, func(t *testing.T) {
			want, err := run(field.deploy, field.good, nil)
			require.NoError(t, err)
			got, err := plan.Run(func(ctx *pulumi.Context) error {
				var source struct {
					pulumi.CustomResourceState

					Value pulumi.StringOutput `pulumi:"value"`
				}
				if err := ctx.RegisterResource("test:index:Source", "source", nil, &source); err != nil {
					return err
				}
				return field.deploy(ctx, "", source.Value)
			}, stack)
			require.NoError(t, err)
			assert.ElementsMatch(t, append(urns(want), "urn:pulumi:test::slipway::test:index:Source::source"), urns(got))
		})
	}
}

func TestAnEncryptedInputIsNotChecked(t *testing.T) {
	sealed := pulumi.ToSecret(pulumi.String(config.Deferred + "ciphertext")).(pulumi.StringOutput)
	for _, field := range fields {
		_, err := run(field.deploy, "", sealed)
		assert.NoError(t, err, field.name)
	}
}

func TestAnErrorDoesNotQuoteASecretInput(t *testing.T) {
	for _, field := range fields {
		if field.bad == "" {
			continue
		}
		_, err := run(field.deploy, "", pulumi.ToSecret(pulumi.String(field.bad)).(pulumi.StringOutput))
		require.Error(t, err, field.name)
		assert.NotContains(t, err.Error(), field.bad, field.name)
	}
}

func TestAGitURLMustBeOfTheAnnouncedKind(t *testing.T) {
	_, err := run(withGitURL(false), "", pulumi.String(sshURL).ToStringOutput())
	assert.ErrorContains(t, err, "gitops.url: is an SSH URL; set Args.SSH")
	_, err = run(withGitURL(true), "", pulumi.String(httpsURL).ToStringOutput())
	assert.ErrorContains(t, err, "gitops.url: is not an SSH URL; remove Args.SSH")
}

func TestADefaultFromAStackFileDoesNotCountAsSet(t *testing.T) {
	_, err := run(withDomain, "slipway.localhost", pulumi.String("example.com"))
	assert.NoError(t, err)
	_, err = run(withGitUser, "git", pulumi.String("deployer"))
	assert.NoError(t, err)
}
