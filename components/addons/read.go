package addons

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// addon is an add-on whose folder was read, and whose URL has its variables filled in.
type addon struct {
	config.Addon
	name    string
	objects []*object
}

// readAll reads every folder before anything is registered. Its error is a [config.Problems].
func readAll(settings map[string]config.Addon, vars variables) ([]addon, error) {
	var (
		all      []addon
		problems config.Problems
	)
	files := map[identity]string{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		report := func(key string, err error) {
			if err != nil {
				problems = append(problems, config.Problem{Path: "addons." + name + "." + key, Message: err.Error()})
			}
		}
		a := addon{Addon: settings[name], name: name}
		found, err := manifests.ReadFolder(a.Path)
		report("path", err)
		for _, manifest := range found {
			o, err := newObject(manifest, vars)
			if err != nil {
				report("path", err)
				continue
			}
			if other, twice := files[o.identity()]; twice {
				report("path", fmt.Errorf("%s: %s is also in %s; keep one", manifest.File, o.ref(), other))
			}
			files[o.identity()] = manifest.File + " of add-on " + name
			a.objects = append(a.objects, o)
		}
		if a.URL != "" {
			a.URL, err = fillURL(a.URL, vars)
			report("url", err)
		}
		all = append(all, a)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return all, nil
}

func fillURL(text string, vars variables) (string, error) {
	filled, unset, err := manifests.SubstituteText(text, vars.known)
	if err != nil {
		return "", err
	}
	if len(unset) > 0 {
		return "", fmt.Errorf("%q needs %s, which is not set or not known before `up`; use another variable",
			text, strings.Join(unset, ", "))
	}
	parsed, err := url.Parse(filled)
	if err != nil {
		return "", fmt.Errorf("%q is not a URL; correct it: %w", filled, errors.Unwrap(err))
	}
	parsed.Host = strings.ToLower(parsed.Host)
	if len(validation.IsDNS1123Subdomain(parsed.Hostname())) > 0 {
		return "", fmt.Errorf("%q has no valid host name; write one that the ingress serves", filled)
	}
	return parsed.String(), nil
}
