package config

import (
	"errors"
	"strings"
	"time"
)

// Addon is a folder of your own manifests, which `up` deploys after the platform.
type Addon struct {
	// A folder that holds manifests or a kustomization. The path is absolute, starts with ~, or is relative to the
	// project.
	Path string `json:"path" format:"trimmed" required:"a folder of manifests, such as apps/hello"`
	// A URL that must answer through the ingress before `up` ends, such as https://hello.${SLIPWAY_DOMAIN}.
	URL string `json:"url" format:"addonURL"`
	// How long to wait for its pods, and then for its URL.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// ResolveAddons is [Resolve] for the addons section, which is a map. It checks the names too.
func ResolveAddons(addons map[string]Addon) (map[string]Addon, error) {
	return Related{}.ResolveAddons(addons)
}

// addonURL cannot parse the URL, whose variables are not filled in yet, so it checks only its start.
func addonURL(text string) (string, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if !strings.EqualFold(scheme, "https") || rest == "" {
		return "", errors.New("is not an HTTPS URL; write one such as https://hello.${SLIPWAY_DOMAIN}")
	}
	host, _, _ := strings.Cut(rest, "/")
	if strings.Contains(host, "@") {
		return "", errors.New("holds a login, which would be stored in plain text; name a page that needs none")
	}
	return "https://" + rest, nil
}
