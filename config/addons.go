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
	type section struct {
		Addons map[string]Addon `json:"addons" keys:"name"`
	}
	resolved, err := Resolve("", section{addons})
	return resolved.Addons, err
}

func (s *Stack) checkAddons(r report) {
	for name, addon := range s.Addons {
		if addon.URL != "" && !s.Ingress.On() {
			r.at(name).at("url").addf("is requested through the ingress, which is off; turn it on or remove this key")
		}
	}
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
