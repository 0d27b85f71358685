// Package fluxrelease reads a user's Flux HelmRelease for Cilium, offline.
//
// A cluster needs its network before Flux can run, so Slipway installs Cilium first. Flux adopts that
// release only if its name and namespace match, and leaves it alone only if its version and values do.
// This package works all four out from the file and its neighbours, and fails where it would have to guess.
package fluxrelease

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
)

const (
	cilium           = "cilium"
	defaultNamespace = "kube-system"
	// maxReleaseName is Helm's limit.
	maxReleaseName = 53
	apiGroup       = "helm.toolkit.fluxcd.io/"
)

// Release is the Helm release that Flux would make of a HelmRelease.
type Release struct {
	// Name and Namespace are where Flux will look for the release.
	Name, Namespace string
	// Repository is "https://..." or "oci://host/path", without the chart name. It is empty if no file gives it.
	Repository string
	// Chart is "cilium", or the last path element of an OCI URL.
	Chart string
	// Version is exact and has no leading v.
	Version string
	// Values is a JSON-like tree. Every string that came from a Secret is a config.Secret.
	Values map[string]any
	// Warnings tell what was assumed or left out.
	Warnings []string
}

// helmRelease holds the fields of a HelmRelease that decide what is installed.
type helmRelease struct {
	*object `json:"-"`

	Spec struct {
		ReleaseName      string `json:"releaseName"`
		TargetNamespace  string `json:"targetNamespace"`
		StorageNamespace string `json:"storageNamespace"`
		Chart            *struct {
			Spec chartSpec `json:"spec"`
		} `json:"chart"`
		ChartRef      *reference        `json:"chartRef"`
		Values        map[string]any    `json:"values"`
		ValuesFrom    []valuesReference `json:"valuesFrom"`
		PostRenderers []any             `json:"postRenderers"`
	} `json:"spec"`
}

// Read resolves the Cilium HelmRelease in the file at path. What it refers to may be in any YAML file of
// the same folder. The variables stand in for the postBuild of the Flux Kustomization that applies the file.
func Read(path string, variables map[string]string) (*Release, error) {
	files, err := load(path, variables)
	if err != nil {
		return nil, err
	}
	release, err := files.release()
	// Other errors may only be the effect of an unset variable, so these come first.
	if unset := files.unsetError(); unset != nil {
		return nil, unset
	}
	if err != nil {
		return nil, err
	}
	release.Warnings = files.warnings
	return release, nil
}

func (f *folder) release() (*Release, error) {
	hr, err := f.pick()
	if err != nil {
		return nil, err
	}
	if len(hr.Spec.PostRenderers) > 0 {
		f.warn(hr.messagef("spec.postRenderers is left out of the first install; Flux applies it when it takes over"))
	}
	release := &Release{Name: hr.releaseName()}
	// Every step runs, so that one attempt shows every problem and every unset variable.
	versionErr := f.checkAPIVersion(hr)
	namespaceErr := f.setNamespace(release, hr)
	chartErr := f.setChart(release, hr)
	valuesErr := f.setValues(release, hr)
	return release, errors.Join(versionErr, namespaceErr, chartErr, valuesErr)
}

func (f *folder) checkAPIVersion(hr *helmRelease) error {
	switch strings.TrimPrefix(hr.APIVersion, apiGroup) {
	case "v2":
	case "v2beta1", "v2beta2":
		f.warn(hr.messagef("apiVersion is %s, but Flux 2.8 serves only v2; change it to %sv2",
			hr.APIVersion, apiGroup))
	default:
		return hr.errorf("apiVersion %q is not supported; use %sv2", hr.APIVersion, apiGroup)
	}
	return nil
}

// releaseName follows Flux, which fits a long name into Helm's limit by ending it with a hash.
func (hr *helmRelease) releaseName() string {
	name := hr.Metadata.Name
	if hr.Spec.TargetNamespace != "" {
		name = hr.Spec.TargetNamespace + "-" + name
	}
	name = cmp.Or(hr.Spec.ReleaseName, name)
	if len(name) <= maxReleaseName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:40], sum[:6])
}

// setNamespace refuses a HelmRelease whose record Flux would keep in another namespace than its objects.
func (f *folder) setNamespace(release *Release, hr *helmRelease) error {
	own := cmp.Or(hr.Metadata.Namespace, defaultNamespace)
	if hr.Metadata.Namespace == "" && (hr.Spec.TargetNamespace == "" || hr.Spec.StorageNamespace == "") {
		f.warn(hr.messagef("metadata.namespace is not set, so %s is assumed; "+
			"set it to be sure that Flux adopts the release", own))
	}
	release.Namespace = cmp.Or(hr.Spec.TargetNamespace, own)
	if storage := cmp.Or(hr.Spec.StorageNamespace, own); storage != release.Namespace {
		return hr.errorf("Flux would store the release in namespace %q, "+
			"but Pulumi can only store it where it is installed; set spec.storageNamespace to %q",
			storage, release.Namespace)
	}
	return nil
}
