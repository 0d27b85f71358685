package chart

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	downloadTimeout = 5 * time.Minute
	// maxDownload leaves room for the indexes of the largest public repositories.
	maxDownload = 128 << 20
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MB", maxDownload>>20)

// download gets a chart's archive as `helm pull` would. Helm's own downloader would add minutes to the first build.
func download(ctx context.Context, from source) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("it took over %s", downloadTimeout))
	defer cancel()
	var archive []byte
	var err error
	if from.repository == "" {
		archive, err = fromRegistry(ctx, from.chart+":"+from.version)
	} else {
		archive, err = fromIndex(ctx, from)
	}
	if err != nil {
		return nil, fmt.Errorf("downloading chart %s %s: %w; check the network and the chart's repository, name and "+
			"version, or set charts.dir to a folder that holds it", from.chart, from.version, err)
	}
	return archive, nil
}

// indexEntry is one version of a chart in a repository's index.yaml.
type indexEntry struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
	Digest  string   `yaml:"digest"`
}

// fromIndex gets a chart from a repository that is served over HTTP.
func fromIndex(ctx context.Context, from source) ([]byte, error) {
	repository, err := url.Parse(from.repository)
	if err != nil {
		return nil, err
	}
	index := repository.JoinPath("index.yaml")
	entry, err := findInIndex(ctx, index, from.chart, from.version)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutSecrets(index), err)
	}
	address, err := index.Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutSecrets(index), err)
	}
	if address.Scheme == "oci" {
		return fromRegistry(ctx, address.String())
	}
	// A relative URL gets the repository's query, which may hold a token. Helm does the same.
	if !strings.Contains(entry.URLs[0], "://") {
		address.RawQuery = repository.RawQuery
	}
	archive, err := getArchive(ctx, address, entry.Digest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutSecrets(address), err)
	}
	return archive, nil
}

// withoutSecrets leaves out the login and the query, which may be secret.
func withoutSecrets(address *url.URL) string {
	return address.Scheme + "://" + address.Host + "/" + strings.TrimPrefix(address.Path, "/")
}

// findInIndex downloads an index and returns the entry of one chart at one version.
func findInIndex(ctx context.Context, index *url.URL, name, version string) (indexEntry, error) {
	data, err := get(ctx, index)
	if err != nil {
		return indexEntry{}, err
	}
	var listed struct {
		Entries map[string][]indexEntry `yaml:"entries"`
	}
	if err := yaml.Unmarshal(data, &listed); err != nil {
		return indexEntry{}, fmt.Errorf("it is not the index of a chart repository: %w", err)
	}
	for _, entry := range listed.Entries[name] {
		if sameVersion(entry.Version, version) && len(entry.URLs) > 0 {
			return entry, nil
		}
	}
	return indexEntry{}, fmt.Errorf("it does not list %s at version %s", name, version)
}

// getArchive checks the digest if the index has one.
func getArchive(ctx context.Context, address *url.URL, digest string) ([]byte, error) {
	archive, err := get(ctx, address)
	if err != nil {
		return nil, err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(archive))
	if digest != "" && !strings.EqualFold(sum, strings.TrimPrefix(digest, "sha256:")) {
		return nil, fmt.Errorf("it has the checksum %s, and the index says %s", sum, digest)
	}
	if err := checkArchive(archive); err != nil {
		return nil, err
	}
	return archive, nil
}

func get(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// Otherwise Go would unpack an archive that the server labels as gzip-encoded.
	if strings.HasSuffix(address.Path, ".tgz") {
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := retry.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The caller names the URL, without the parts that may be secret.
		return nil, failed.Err
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(data) > maxDownload {
		return nil, errTooLarge
	}
	return data, err
}
