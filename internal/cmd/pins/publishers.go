package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway-platform/slipway/config/downloads"
)

const (
	gitHubAPI      = "api.github.com/"
	requestTimeout = time.Minute
	// maxAnswer is a size in bytes that is enough for a hundred releases with their notes.
	maxAnswer = 64 << 20
)

var errNotPublished = errors.New("it is not published")

// publishers reads what the projects publish.
type publishers struct {
	// base goes before a host's name: https://, or the URL of a test's server.
	base string
	// token is for GitHub's API, which limits callers without one. It may be empty.
	token string
}

// releaseTag matches the tag of a finished release. Other tags name release candidates, or Go modules in the
// repository.
var releaseTag = regexp.MustCompile(`^v\d+\.\d+\.\d+$`)

// releases lists a project's finished releases among its last hundred, from the oldest.
func (p publishers) releases(ctx context.Context, project downloads.Project) ([]*semver.Version, error) {
	address := gitHubAPI + "repos/" + project.Repository + "/releases?per_page=100"
	answer, err := p.get(ctx, address)
	if err != nil {
		return nil, err
	}
	var listed []struct {
		Tag        string `json:"tag_name"`
		Draft      bool   `json:"draft"`
		Prerelease bool   `json:"prerelease"`
	}
	if err := json.Unmarshal(answer, &listed); err != nil {
		return nil, fmt.Errorf("%s is not a list of releases: %w", address, err)
	}
	var found []*semver.Version
	for _, release := range listed {
		version, err := semver.NewVersion(release.Tag)
		if err == nil && releaseTag.MatchString(release.Tag) && !release.Draft && !release.Prerelease {
			found = append(found, version)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s lists no release", address)
	}
	slices.SortFunc(found, (*semver.Version).Compare)
	return found, nil
}

var bareChecksum = regexp.MustCompile(`^[0-9a-f]{64}$`)

// checksums returns the published checksum of every file of a release. It fails if one is missing.
func (p publishers) checksums(
	ctx context.Context, project downloads.Project, release *semver.Version,
) (downloads.Checksums, error) {
	sums := downloads.Checksums{}
	for _, file := range project.Files(release.String()) {
		address := project.ChecksumPath(file)
		answer, err := p.get(ctx, address)
		if err != nil {
			return nil, err
		}
		// Kubernetes publishes a checksum alone. The others publish sha256sum's lines, and runc signs them.
		sum := strings.TrimSpace(string(answer))
		if !bareChecksum.MatchString(sum) || !strings.HasPrefix(address, file) {
			sum = downloads.ParseChecksums(string(answer))[path.Base(file)]
		}
		if sum == "" {
			return nil, fmt.Errorf("%s holds no checksum of %s", address, path.Base(file))
		}
		sums[file] = sum
	}
	return sums, nil
}

func (p publishers) get(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.base+address, nil)
	if err != nil {
		return nil, err
	}
	isAPI := strings.HasPrefix(address, gitHubAPI)
	if isAPI && p.token != "" {
		request.Header.Set("Authorization", "Bearer "+p.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	switch {
	case status == http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	case status == http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", address, errNotPublished)
	case isAPI && (status == http.StatusForbidden || status == http.StatusTooManyRequests):
		return nil, fmt.Errorf("%s answered %s; set GITHUB_TOKEN to lift its rate limit", address, response.Status)
	default:
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
}
