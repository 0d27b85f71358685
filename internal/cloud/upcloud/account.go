package upcloud

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
)

// API is what the commands can ask of an account at UpCloud.
var API = account.API{
	Providers:        []config.Provider{config.ProviderUpCloud, config.ProviderUKS},
	CheckCredentials: checkCredentials,
	BeforeUp:         beforeUp,
	BeforeDestroy:    beforeDestroy,
	Prices:           accountPrices,
	Firewalls:        liveFirewalls,
}

func configuredCredentials(stackConfig account.Config) (api.Credentials, error) {
	values, err := stackConfig.Values()
	if err != nil {
		return api.Credentials{}, err
	}
	return api.Configured(func(key string) string { return values[key] }), nil
}

func checkCredentials(stackConfig account.Config) error {
	configured, err := configuredCredentials(stackConfig)
	if err != nil {
		return err
	}
	_, err = api.Find(configured)
	return err
}

func connect(stackConfig account.Config) (*api.Client, error) {
	configured, err := configuredCredentials(stackConfig)
	if err != nil {
		return nil, err
	}
	return api.Connect(configured)
}

// beforeUp checks only what the resources show if the stack has no settings for UpCloud.
func beforeUp(ctx context.Context, stack account.Stack) account.Findings {
	client, err := connect(stack.Config)
	if err != nil {
		return account.Findings(check.Unchecked(err))
	}
	checked := check.Stack{Planned: stack.Planned, State: stack.State}
	if stack.Settings != nil && stack.Settings.UpCloud != nil {
		checked.Managed = stack.Settings.Cluster.Provider == config.ProviderUKS
		checked.Settings, err = withDecryptedPassword(*stack.Settings.UpCloud, stack.Config)
		if err != nil {
			return account.Findings(check.Unchecked(err))
		}
	}
	return account.Findings(check.BeforeUp(ctx, client, checked))
}

// withDecryptedPassword takes the sub-account's password from the engine's config, as only the engine can decrypt it.
func withDecryptedPassword(settings config.UpCloud, stackConfig account.Config) (*config.UpCloud, error) {
	if settings.ClusterCredentials == nil {
		return &settings, nil
	}
	values, err := stackConfig.Values()
	if err != nil {
		return nil, err
	}
	var decrypted struct{ ClusterCredentials config.Credentials }
	// The program itself refuses a section that cannot be decoded.
	_ = json.Unmarshal([]byte(values[config.Namespace+":upcloud"]), &decrypted)
	settings.ClusterCredentials = &config.Credentials{
		Username: settings.ClusterCredentials.Username,
		Password: decrypted.ClusterCredentials.Password,
	}
	return &settings, nil
}

func beforeDestroy(ctx context.Context, state []apitype.ResourceV3) account.Findings {
	client, err := api.Connect(recordedCredentials(state))
	if err != nil {
		return account.Findings(check.Unchecked(err))
	}
	return account.Findings(check.BeforeDestroy(ctx, client, state))
}

// recordedCredentials returns the credentials that a destroy gives the plugin, whatever the stack file says.
func recordedCredentials(state []apitype.ResourceV3) api.Credentials {
	for _, r := range state {
		if r.Type == "pulumi:providers:upcloud" {
			// If they cannot be read, those of the environment count.
			credentials, _ := account.Decode[api.Credentials](r.Inputs)
			return credentials
		}
	}
	return api.Credentials{}
}

// liveFirewalls reads the servers' rules from the API, since the plugin misses those that were removed.
func liveFirewalls(ctx context.Context, stack account.Stack) ([]account.Firewall, error) {
	client, err := connect(stack.Config)
	if err != nil {
		return nil, fmt.Errorf("the servers' live firewall rules could not be checked: %w", err)
	}
	readable, err := check.Firewalls(ctx, client, stack.State)
	var firewalls []account.Firewall
	for _, firewall := range readable {
		firewalls = append(firewalls, account.Firewall{
			URN:           firewall.URN,
			Name:          firewall.Name,
			RulesInput:    "firewallRules",
			RecordedRules: len(firewall.Recorded),
			LiveRules:     len(firewall.Live),
			ServerDeleted: firewall.ServerDeleted,
			Differs:       firewall.Differs(),
			LostRules:     firewall.LostRules(),
			Restore:       func(ctx context.Context) error { return firewall.Restore(ctx, client) },
		})
	}
	return firewalls, err
}
