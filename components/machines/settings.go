package machines

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/names"
)

const (
	// maxName is the length of the longest host name.
	maxName = 63
	// maxPrefix leaves room for node names in a host name.
	maxPrefix = names.MaxPrefix

	credentialsPath = "upcloud.clusterCredentials"
)

// resolve applies the rules of a stack file to Args, those between sections included. It registers nothing.
func resolve(ctx *pulumi.Context, name string, args *Args) (config.UpCloud, error) {
	given := args.Settings
	if inputs := args.ClusterCredentials; inputs != nil {
		if given.ClusterCredentials != nil {
			return config.UpCloud{}, late.GivenTwice(credentialsPath, "ClusterCredentials")
		}
		given.ClusterCredentials = &config.Credentials{}
		if inputs.Username != nil {
			given.ClusterCredentials.Username = string(config.Deferred)
		}
		if inputs.Password != nil {
			given.ClusterCredentials.Password = config.Deferred
		}
	}
	related := config.Related{Firewall: args.Firewall, Ingress: args.Ingress, Tunnel: args.Tunnel}
	// Servers without a cluster need neither a control plane nor credentials for its controllers.
	if args.NetworkOnly {
		related.Cluster = &config.Cluster{Provider: config.ProviderUKS}
	} else if args.Gate != nil {
		related.Cluster = &config.Cluster{Provider: config.ProviderUpCloud}
	}
	settings, err := related.ResolveUpCloud(given)
	if err != nil {
		return config.UpCloud{}, err
	}
	settings.Prefix = cmp.Or(settings.Prefix, names.OfStack(ctx, name, "machines", maxPrefix))
	if err := checkNameLengths(settings); err != nil {
		return config.UpCloud{}, err
	}
	related.UpCloud = &settings
	if err := related.CheckDeployable(ctx); err != nil {
		return config.UpCloud{}, err
	}
	return settings, nil
}

// checkNameLengths finds the names that the prefix makes too long.
func checkNameLengths(settings config.UpCloud) error {
	var problems []error
	check := func(path, name string) {
		full := settings.Prefix + "-" + name
		if len(full) > maxName {
			problems = append(problems, fmt.Errorf(
				"upcloud.%s: the name %q is longer than %d characters; shorten it or upcloud.prefix", path, full, maxName))
		}
	}
	check("prefix", string(config.ControlPlane))
	for _, node := range settings.Nodes() {
		check("pools."+node.Pool(), node.Name)
	}
	for name := range settings.Gateways {
		check("gateways."+name, name)
	}
	for name := range settings.Peerings {
		check("peerings."+name, name)
	}
	return errors.Join(problems...)
}

// clusterCredentials returns the account from the Inputs or else from the resolved settings, or nil if there is none.
func clusterCredentials(settings *config.Credentials, inputs *Credentials) (*Credentials, error) {
	if settings == nil {
		return nil, nil
	}
	inputs = cmp.Or(inputs, &Credentials{})
	section := late.Section[config.Credentials]{Path: credentialsPath, Settings: *settings}
	usernameField := func(c *config.Credentials) *string { return &c.Username }
	passwordField := func(c *config.Credentials) *config.Secret { return &c.Password }
	password, err := section.Secret("password", passwordField, inputs.Password)
	if err != nil {
		return nil, err
	}
	return &Credentials{
		Username: section.Text("username", usernameField, inputs.Username),
		Password: password,
	}, nil
}
