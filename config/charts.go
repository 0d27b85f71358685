package config

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
)

// Charts says where charts and images come from, for a network without internet access.
type Charts struct {
	// A folder that holds every chart in use, as NAME-VERSION.tgz or as a folder NAME. No chart is then downloaded.
	Dir string `json:"dir"`
	// An OCI registry, with an optional path, to pull charts and images from. It must hold each chart as
	// MIRROR/charts/NAME, and each image under its full name, as in MIRROR/quay.io/cilium/cilium.
	Mirror string `json:"mirror" format:"registry"`
}

// Image returns where an image is pulled from. The name may lack a tag, or be a registry alone.
func (c Charts) Image(name string) string {
	if c.Mirror == "" || strings.HasPrefix(name, c.Mirror+"/") {
		return name
	}
	if full, err := reference.ParseNormalizedNamed(name); err == nil && strings.ContainsAny(name, "/:") {
		name = full.String()
	}
	return c.Mirror + "/" + name
}

// Chart overrides a Helm chart that Slipway pins.
type Chart struct {
	// The repository, as an https:// or oci:// URL without the chart's name.
	Repository string `json:"repository" format:"chartRepository"`
	// The chart's name.
	Name string `json:"name" format:"objectName"`
	// An exact version.
	Version string `json:"version" format:"chartVersion"`
	// Helm values. Maps are merged with Slipway's at every depth, a list replaces Slipway's list, and null removes
	// Slipway's value. Any value may be a secret.
	Values Values `json:"values"`
}

// Values is a free-form tree of Helm values: maps, lists, scalars, nil and [Secret].
type Values map[string]any

func decodeValues(r report, tree any, target reflect.Value) {
	values, ok := plainValue(tree).(map[string]any)
	if !ok {
		r.addf("%s is not a map; write Helm values under it", describe(tree))
	} else if len(values) > 0 {
		target.Set(reflect.ValueOf(Values(values)))
	}
}

// plainValue converts a tree to what [Values] may hold.
func plainValue(tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		values := make(map[string]any, len(node))
		for key, child := range node {
			values[key] = plainValue(child)
		}
		return values
	case []any:
		values := make([]any, len(node))
		for i, child := range node {
			values[i] = plainValue(child)
		}
		return values
	case json.Number:
		number, _ := node.Float64() // Pulumi has no other kind of number.
		return number
	case encrypted:
		return Secret(node)
	case maybeEncrypted:
		return Secret(node)
	}
	return tree
}

func registry(text string) (string, error) {
	text = strings.TrimPrefix(text, "oci://")
	text = strings.TrimPrefix(text, "https://")
	text = strings.TrimSuffix(text, "/")
	// It is a registry if an image's name can start with it.
	if _, err := reference.ParseNamed(text + "/a/b"); err != nil {
		return "", errors.New(
			"is not a registry; write a host with an optional path, such as registry.example.com/mirror")
	}
	return text, nil
}

func chartRepository(text string) (string, error) {
	repository, ok := parseURL(text, "https", "http", "oci")
	if !ok || repository.User != nil {
		return "", errors.New("is not a chart repository; write an https:// or oci:// URL without a password")
	}
	return strings.TrimSuffix(text, "/"), nil
}

func chartVersion(text string) (string, error) {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v")); err != nil {
		return "", errors.New("is not an exact version, so it could change between runs; write one such as 1.2.3")
	}
	return text, nil
}
