package tunnel

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
)

// resolve checks the arguments and fills in their defaults. In the result, Token, Credentials and Routes hold their
// values whichever way those were given.
func resolve(name string, args Args) (Args, error) {
	settings, err := withPlaceholders(args)
	if err != nil {
		return Args{}, err
	}
	settings.Namespace = cmp.Or(settings.Namespace, name)
	settings, err = args.Cluster.Related.ResolveTunnel(settings)
	if err != nil {
		return Args{}, err
	}
	args.Settings = settings
	args.Cluster.Charts, err = config.Resolve("charts", args.Cluster.Charts)
	if err != nil {
		return Args{}, err
	}
	if !settings.On() {
		return args, nil
	}
	for i, route := range settings.Routes {
		if route.Service == "" && args.Ingress == nil {
			return Args{}, fmt.Errorf("tunnel.routes[%d].service: is not set and there is no ingress; "+
				"name a Service or set Args.Ingress", i)
		}
	}
	args.Token, err = resolveToken(settings, args.Token)
	if err != nil {
		return Args{}, err
	}
	args.Credentials, err = resolveCredentials(settings, args.Credentials)
	if err != nil {
		return Args{}, err
	}
	args.Routes, err = resolveRoutes(settings, args.Routes)
	return args, err
}

// withPlaceholders returns the settings with a placeholder for each input, so that all else can be checked at once.
func withPlaceholders(args Args) (config.Tunnel, error) {
	settings := args.Settings
	if args.Token != nil {
		settings.Token = config.Deferred
	}
	if args.Credentials != nil {
		if settings.Credentials != "" {
			return settings, late.GivenTwice("tunnel.credentials", "Credentials")
		}
		settings.Credentials = config.Deferred
	}
	if len(args.Routes) == 0 {
		return settings, nil
	}
	if len(settings.Routes) > 0 {
		return settings, late.GivenTwice("tunnel.routes", "Routes")
	}
	settings.Routes = make([]config.Route, len(args.Routes))
	for i, route := range args.Routes {
		if route.Hostname == nil {
			return settings, late.Problem(hostnamePath(i), "is required; set it to a host name, such as app.example.com")
		}
		hostname := fmt.Sprintf("route-%d.invalid", i)
		if known, ok := route.Hostname.(pulumi.String); ok && known != "" {
			hostname = string(known)
		}
		settings.Routes[i] = config.Route{Hostname: hostname, Path: route.Path, Service: route.Service}
	}
	return settings, nil
}

func hostnamePath(index int) string { return fmt.Sprintf("tunnel.routes[%d].hostname", index) }

// resolveToken returns the token as a secret, or nil if there is none.
func resolveToken(settings config.Tunnel, input pulumi.StringInput) (pulumi.StringInput, error) {
	return late.Secret("tunnel.token", settings.Token, input, func(token config.Secret) (config.Secret, error) {
		filled := settings
		filled.Token = token
		resolved, err := config.Resolve("tunnel", filled)
		return resolved.Token, err
	})
}

// resolveCredentials returns the credentials file as a secret, or nil if there is none.
func resolveCredentials(settings config.Tunnel, input pulumi.StringInput) (pulumi.StringInput, error) {
	check := func(credentials config.Secret) (config.Secret, error) {
		filled := settings
		filled.Credentials = credentials
		resolved, err := config.Resolve("tunnel", filled)
		return resolved.Credentials, err
	}
	return late.Secret("tunnel.credentials", settings.Credentials, input, check)
}

// resolveRoutes returns the routes of the resolved settings, with the inputs in place of their placeholders. Whether
// one route hides another is checked when all host names are known; see routesFile.
func resolveRoutes(settings config.Tunnel, inputs []Route) ([]Route, error) {
	var routes []Route
	for _, route := range settings.Routes {
		routes = append(routes, Route{Hostname: pulumi.String(route.Hostname), Path: route.Path, Service: route.Service})
	}
	for i, input := range inputs {
		check := func(hostname string) (string, error) {
			resolved, err := config.Resolve(fmt.Sprintf("tunnel.routes[%d]", i), config.Route{Hostname: hostname})
			return resolved.Hostname, err
		}
		hostname, err := late.Check(hostnamePath(i), input.Hostname, settings.Routes[i].Hostname, check)
		if err != nil {
			return nil, err
		}
		routes[i].Hostname = hostname
	}
	return routes, nil
}

// unusedArgs returns a warning for each argument that has no effect.
func unusedArgs(given Args, resolved config.Tunnel) []string {
	var warnings []string
	// Other pairs are refused. This one is not, since released programs may rely on the input winning.
	if given.Token != nil && given.Settings.Token != "" {
		warnings = append(warnings, "tunnel.token is set together with Args.Token, which wins; keep one.")
	}
	if !resolved.On() && (given.Token != nil || given.Credentials != nil) {
		warnings = append(warnings, "The tunnel has a token or credentials in its Args, but Settings.Enabled is false, "+
			"as it is for a stack file without them. To run the tunnel, set Settings.Enabled to nil.")
	}
	return warnings
}
