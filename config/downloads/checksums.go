package downloads

import (
	_ "embed" // for the checksums
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// Checksums holds the SHA-256 of files, in hex, by their paths.
type Checksums map[string]string

// ParseChecksums reads the lines that sha256sum writes, and ignores all other lines.
func ParseChecksums(listing string) Checksums {
	sums := Checksums{}
	for _, match := range checksumLine.FindAllStringSubmatch(listing, -1) {
		sums[match[2]] = match[1]
	}
	return sums
}

var (
	checksumLine  = regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *](\S+)\r?$`)
	versionInPath = regexp.MustCompile(`/v(\d+\.\d+\.\d+)/`)
)

// Releases lists the releases of a project whose files all have a checksum, from the oldest. A release that lacks
// an architecture is left out, since nodes of that architecture could not install it.
func (c Checksums) Releases(project Project) []*semver.Version {
	var found []*semver.Version
	for path := range c {
		match := versionInPath.FindStringSubmatch(path)
		if match == nil {
			continue
		}
		version := match[1]
		files := project.Files(version)
		if path != files[0] {
			continue // Each release is counted once, at its first file.
		}
		lacksChecksum := slices.ContainsFunc(files, func(file string) bool { return c[file] == "" })
		if !lacksChecksum {
			found = append(found, semver.MustParse(version))
		}
	}
	slices.SortFunc(found, (*semver.Version).Compare)
	return found
}

// String writes every release that has all its checksums, in sha256sum's format.
func (c Checksums) String() string {
	var lines strings.Builder
	for _, project := range Projects {
		for _, release := range c.Releases(project) {
			for _, file := range project.Files(release.String()) {
				lines.WriteString(c[file] + "  " + file + "\n")
			}
		}
	}
	return lines.String()
}

//go:embed checksums.txt
var listing string

var pinned = sync.OnceValue(func() Checksums { return ParseChecksums(listing) })

// pinnedReleases holds the pinned releases by repository. It is computed once, because every node asks for it.
var pinnedReleases = sync.OnceValue(func() map[string][]*semver.Version {
	all := map[string][]*semver.Version{}
	for _, project := range Projects {
		all[project.Repository] = pinned().Releases(project)
	}
	return all
})

// Checksum returns the SHA-256 that Slipway pins for a path, or "" if it pins none.
func Checksum(path string) string { return pinned()[path] }

// Patch turns a minor, such as "1.35", into its newest full version that has checksums, or into patch 0 if none has. A
// full version is returned as it is.
func (p Project) Patch(version string) string {
	if strings.Count(version, ".") > 1 {
		return version
	}
	for _, release := range slices.Backward(pinnedReleases()[p.Repository]) {
		if Minor(release.String()) == version {
			return release.String()
		}
	}
	return version + ".0"
}

// NewestPatches lists the newest full version that has checksums in each minor, from the oldest minor.
func (p Project) NewestPatches() []string {
	var newest []string
	for _, release := range pinnedReleases()[p.Repository] {
		newest = append(newest, p.Patch(Minor(release.String())))
	}
	return slices.Compact(newest)
}

// Minor returns a version without its patch number.
func Minor(version string) string {
	major, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	return major + "." + minor
}
