package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config/downloads"
)

var versionPattern = regexp.MustCompile(`^[vV]?(([1-9])\.(?:0|[1-9]\d?)(?:\.(?:0|[1-9]\d{0,2}))?)$`)

// release returns a minor or a full version without its v, and its major. Both are empty for any other text.
func release(text string) (version, major string) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	return match[1], match[2]
}

func kubernetesVersion(text string) (string, error) {
	version, major := release(text)
	if major != "1" {
		return "", errors.New(`is not a Kubernetes version; write one such as "1.35" or v1.35.8`)
	}
	if _, accepted := downloads.FindMinor(version); !accepted {
		minors := downloads.KubernetesMinors
		return "", fmt.Errorf("is not supported; use %s to %s", minors[0].Name, minors[len(minors)-1].Name)
	}
	return version, nil
}

func containerdVersion(text string) (string, error) {
	version, major := release(text)
	switch major {
	case "2":
		return version, nil
	case "1":
		return "", fmt.Errorf("cannot read the settings that Slipway writes; use 2.0 or later, such as %q",
			downloads.DefaultContainerd)
	default:
		return "", fmt.Errorf("is not a release of containerd; write one such as %q", downloads.DefaultContainerd)
	}
}

func runcVersion(text string) (string, error) {
	version, major := release(text)
	if major != "1" {
		return "", fmt.Errorf("is not a release of runc; write one such as %q", downloads.DefaultRunc)
	}
	return version, nil
}

// checkDownloads needs every file of one architecture at least, since only a host tells which it has.
func (c *Cluster) checkDownloads(r report) {
	architectures := slices.Clone(downloads.Architectures)
	for _, chosen := range []struct {
		at      report
		project downloads.Project
		version string
	}{
		{r.at("version"), downloads.Kubernetes, c.Version},
		{r.at("kubeadm").at("containerd"), downloads.Containerd, c.Kubeadm.Containerd},
		{r.at("kubeadm").at("runc"), downloads.Runc, c.Kubeadm.Runc},
	} {
		unknown := func(arch string) []string {
			paths := slices.Sorted(maps.Values(chosen.project.Paths(chosen.project.Patch(chosen.version), arch)))
			return slices.DeleteFunc(paths, func(path string) bool { return c.Kubeadm.Downloads.Checksum(path) != "" })
		}
		left := slices.DeleteFunc(slices.Clone(architectures), func(arch string) bool { return len(unknown(arch)) > 0 })
		if len(left) > 0 {
			architectures = left
			continue
		}
		chosen.at.addf("%q has no checksums in this Slipway; use one of %s, or name a full version and put the "+
			"published checksums of its files, such as %s, in cluster.kubeadm.downloads.checksums", chosen.version,
			strings.Join(chosen.project.NewestPatches(), ", "), strings.Join(unknown(architectures[0]), " and "))
	}
}
