// Command pins keeps a listing of checksums current. It compares each pinned checksum with the one that its
// publisher lists, and adds the newest patch releases. `make pins` runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway-platform/slipway/config/downloads"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: pins config/downloads/checksums.txt")
		os.Exit(2)
	}
	from := publishers{base: "https://", token: os.Getenv("GITHUB_TOKEN")}
	if err := refresh(context.Background(), from, os.Args[1], os.Stdout); err != nil {
		fmt.Fprintf(os.Stderr, "pins: %v\n", err)
		os.Exit(1)
	}
}

// refresh updates the listing. It writes the file only once every project has answered.
func refresh(ctx context.Context, from publishers, listing string, out io.Writer) error {
	old, err := os.ReadFile(listing)
	if err != nil {
		return err
	}
	sums := downloads.ParseChecksums(string(old))
	checked := 0
	for _, project := range downloads.Projects {
		pinned := sums.Releases(project)
		if err := check(ctx, from, project, pinned, sums); err != nil {
			return err
		}
		checked += len(pinned)
		published, err := from.releases(ctx, project)
		if err != nil {
			return err
		}
		patches := newPatches(project, pinned, published)
		if err := add(ctx, from, project, patches, sums, out); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "The %d releases that were pinned before have the checksums that their publishers list.\n", checked)
	return os.WriteFile(listing, []byte(comments(string(old))+sums.String()), 0o644)
}

// check fails on a pin that differs. A published file never changes, so a person must find out which side is wrong.
func check(
	ctx context.Context, from publishers, project downloads.Project,
	pinned []*semver.Version, sums downloads.Checksums,
) error {
	for _, release := range pinned {
		published, err := from.checksums(ctx, project, release)
		if err != nil {
			return err
		}
		for file, sum := range published {
			if sums[file] != sum {
				return fmt.Errorf("%s is pinned at %s, but its publisher lists %s; find out why before you edit the pin",
					file, sums[file], sum)
			}
		}
	}
	return nil
}

// add puts the checksums of releases into sums.
func add(
	ctx context.Context, from publishers, project downloads.Project,
	releases []*semver.Version, sums downloads.Checksums, out io.Writer,
) error {
	for _, release := range releases {
		published, err := from.checksums(ctx, project, release)
		if errors.Is(err, errNotPublished) {
			// A release can be listed before its files are uploaded.
			fmt.Fprintf(out, "Left out %s %s: %v.\n", project.Repository, release, err)
			continue
		}
		if err != nil {
			return err
		}
		maps.Copy(sums, published)
		fmt.Fprintf(out, "Pinned %s %s.\n", project.Repository, release)
	}
	return nil
}

// newPatches picks the published releases that are later than the newest pin of their minor. Starting on a new minor
// is a person's choice. For Kubernetes, that choice is an entry in [downloads.KubernetesMinors].
func newPatches(project downloads.Project, pinned, published []*semver.Version) []*semver.Version {
	newestPins := map[string]*semver.Version{}
	for _, release := range pinned {
		newestPins[downloads.Minor(release.String())] = release
	}
	isKubernetes := project.Repository == downloads.Kubernetes.Repository
	var patches []*semver.Version
	for _, release := range published {
		pin, hasPin := newestPins[downloads.Minor(release.String())]
		_, isAccepted := downloads.FindMinor(release.String())
		if hasPin && release.GreaterThan(pin) || !hasPin && isKubernetes && isAccepted {
			patches = append(patches, release)
		}
	}
	return patches
}

// comments returns the comment lines of a listing.
func comments(listing string) string {
	var kept strings.Builder
	for line := range strings.Lines(listing) {
		if strings.HasPrefix(line, "#") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
