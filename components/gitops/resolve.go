package gitops

import (
	"errors"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
)

// resolve checks the arguments and fills in their defaults. In the result, URL, SSH, Username, Token and DeployKey
// hold their values whichever way those were given.
func resolve(args Args) (Args, error) {
	settings, err := withPlaceholders(args)
	if err != nil {
		return Args{}, err
	}
	settings, err = args.Cluster.Related.ResolveGitOps(settings)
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
	if (settings.Wait || settings.KustomizationPath != "") && args.Cluster.Kubeconfig == nil {
		return Args{}, errors.New("gitops: wait and kustomizationPath talk to the cluster themselves; " +
			"set Args.Cluster.Kubeconfig")
	}
	args.SSH = usesSSH(args)
	args.URL, err = resolveURL(settings, args.URL, args.SSH)
	if err != nil {
		return Args{}, err
	}
	args.Username, err = resolveUsername(settings, args.Username)
	if err != nil {
		return Args{}, err
	}
	args.Token, err = late.Secret("gitops.token", settings.Token, args.Token, resolveToken)
	if err != nil {
		return Args{}, err
	}
	args.DeployKey, err = late.Secret("gitops.deployKey", settings.DeployKey, args.DeployKey, resolveDeployKey)
	return args, err
}

// withPlaceholders returns the settings with a placeholder for each input, so that all else can be checked at once.
func withPlaceholders(args Args) (config.GitOps, error) {
	settings := args.Settings
	// Settings that were loaded from a stack file always have a user name, so the default counts as unset.
	defaults, err := config.Resolve("gitops", config.GitOps{})
	if err != nil {
		return settings, err
	}
	switch {
	case args.URL != nil && settings.URL != "":
		return settings, late.GivenTwice("gitops.url", "URL")
	case args.Username != nil && settings.Username != "" && settings.Username != defaults.Username:
		return settings, late.GivenTwice("gitops.username", "Username")
	case args.Token != nil && settings.Token != "":
		return settings, late.GivenTwice("gitops.token", "Token")
	case args.DeployKey != nil && settings.DeployKey != "":
		return settings, late.GivenTwice("gitops.deployKey", "DeployKey")
	}
	if args.URL != nil {
		settings.URL = string(config.Deferred)
	}
	if args.Token != nil {
		settings.Token = config.Deferred
	}
	if args.DeployKey != nil {
		settings.DeployKey = config.Deferred
	}
	return settings, nil
}

func isSSH(url string) bool { return strings.HasPrefix(url, "ssh://") }

// usesSSH decides by the URL if the settings have it, and otherwise by what goes with an SSH URL.
func usesSSH(args Args) bool {
	settings := args.Settings
	if args.URL == nil {
		return isSSH(settings.URL)
	}
	return args.SSH || settings.DeployKey != "" || settings.DeployKeyFile != "" || settings.KnownHosts != ""
}

func resolveURL(settings config.GitOps, input pulumi.StringInput, expectSSH bool) (pulumi.StringInput, error) {
	if input == nil {
		return pulumi.String(settings.URL), nil
	}
	return late.Check("gitops.url", input, "https://sealed.invalid/repository", func(url string) (string, error) {
		filled := settings
		filled.URL = url
		resolved, err := config.Resolve("gitops", filled)
		switch {
		case err != nil:
			return "", err
		case isSSH(resolved.URL) && !expectSSH:
			return "", late.Problem("gitops.url", "is an SSH URL; set Args.SSH, so that a deploy key is made for it")
		case !isSSH(resolved.URL) && expectSSH:
			return "", late.Problem("gitops.url", "is not an SSH URL; remove Args.SSH or use an SSH URL")
		}
		return resolved.URL, nil
	})
}

func resolveUsername(settings config.GitOps, input pulumi.StringInput) (pulumi.StringInput, error) {
	if input == nil {
		return pulumi.String(settings.Username), nil
	}
	return late.Check("gitops.username", input, settings.Username, func(username string) (string, error) {
		resolved, err := config.Resolve("gitops", config.GitOps{Username: username})
		return resolved.Username, err
	})
}

func resolveToken(token config.Secret) (config.Secret, error) {
	resolved, err := config.Resolve("gitops", config.GitOps{Token: token})
	return resolved.Token, err
}

func resolveDeployKey(key config.Secret) (config.Secret, error) {
	resolved, err := config.Resolve("gitops", config.GitOps{DeployKey: key})
	return resolved.DeployKey, err
}
