package config

import (
	"errors"
	"strings"
	"time"
)

// Addon is something of your own that `up` deploys after the platform.
type Addon struct {
	// A folder of manifests, or one with a kustomization: absolute, under ~, or relative to the project.
	Path string `json:"path" format:"trimmed" required:"a folder of manifests, such as apps/hello"`
	// A URL that must answer through the ingress before `up` ends, such as https://hello.${SLIPWAY_DOMAIN}.
	URL string `json:"url" format:"addonURL"`
	// How long to wait for its pods, and then for its URL.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// ResolveAddons is [Resolve] for add-ons by name. It checks the names too.
func ResolveAddons(addons map[string]Addon) (map[string]Addon, error) {
	return Related{}.ResolveAddons(addons)
}

// addonURL checks what it can before the variables are filled in.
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
