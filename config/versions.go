package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config/downloads"
)

// versionPattern matches a minor or a full version, with or without a v. Its groups are the version and its major.
var versionPattern = regexp.MustCompile(`^[vV]?(([1-9])\.(?:0|[1-9]\d?)(?:\.(?:0|[1-9]\d{0,2}))?)$`)

// release splits a text such as v1.35 into the version without its v, and its major. Both are empty for a text that is
// not a version.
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

// checkDownloads checks that the files of the chosen versions have checksums. Only a host can tell which architecture
// it has, so it is enough that one architecture has them all.
func (c *Cluster) checkDownloads(r report) {
	choices := []struct {
		at      report
		project downloads.Project
		version string
	}{
		{r.at("version"), downloads.Kubernetes, c.Version},
		{r.at("kubeadm").at("containerd"), downloads.Containerd, c.Kubeadm.Containerd},
		{r.at("kubeadm").at("runc"), downloads.Runc, c.Kubeadm.Runc},
	}
	possible := downloads.Architectures
	for _, choice := range choices {
		var covered []string
		for _, arch := range possible {
			if len(c.Kubeadm.Downloads.withoutChecksum(choice.project, choice.version, arch)) == 0 {
				covered = append(covered, arch)
			}
		}
		if len(covered) > 0 {
			possible = covered
			continue
		}
		missing := c.Kubeadm.Downloads.withoutChecksum(choice.project, choice.version, possible[0])
		choice.at.addf("%q has no checksums in this Slipway; use one of %s, or name a full version and put the "+
			"published checksums of its files, such as %s, in cluster.kubeadm.downloads.checksums",
			choice.version, strings.Join(choice.project.NewestPatches(), ", "), strings.Join(missing, " and "))
	}
}

// withoutChecksum lists the files of a release that have no checksum, neither Slipway's nor the stack's.
func (d Downloads) withoutChecksum(project downloads.Project, version, arch string) []string {
	var missing []string
	for _, path := range project.Paths(project.Patch(version), arch) {
		if d.Checksum(path) == "" {
			missing = append(missing, path)
		}
	}
	slices.Sort(missing)
	return missing
}
