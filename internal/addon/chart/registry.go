package chart

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// chartLayers are the media types of a chart's archive, today's and that of early Helm 3.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// fromRegistry gets a chart by a reference such as oci://quay.io/jetstack/charts/cert-manager:v1.21.1.
func fromRegistry(ctx context.Context, reference string) ([]byte, error) {
	archive, err := pull(ctx, reference)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", reference, err)
	}
	return archive, nil
}

func pull(ctx context.Context, reference string) ([]byte, error) {
	// A tag cannot hold the plus of a version, so Helm writes an underscore.
	reference = strings.ReplaceAll(reference, "+", "_")
	repository, err := remote.NewRepository(strings.TrimPrefix(reference, "oci://"))
	if err != nil {
		return nil, err
	}
	store, err := logins()
	if err != nil {
		return nil, fmt.Errorf("reading the logins of Helm and Docker: %w", err)
	}
	repository.Client = &auth.Client{
		Client:     retry.DefaultClient,
		Cache:      auth.NewCache(),
		Credential: credentials.Credential(store),
	}
	layer, err := chartLayer(ctx, repository)
	if err != nil {
		return nil, err
	}
	if layer.Size > maxDownload {
		return nil, errTooLarge
	}
	// FetchAll checks the digest.
	archive, err := content.FetchAll(ctx, repository, layer)
	if err != nil {
		return nil, err
	}
	if err := checkArchive(archive); err != nil {
		return nil, err
	}
	return archive, nil
}

// chartLayer finds the chart's archive in the manifest.
func chartLayer(ctx context.Context, repository *remote.Repository) (ocispec.Descriptor, error) {
	described, body, err := repository.FetchReference(ctx, repository.Reference.Reference)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	defer body.Close()
	if described.Size > maxDownload {
		return ocispec.Descriptor{}, errTooLarge
	}
	data, err := content.ReadAll(body, described)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("reading its manifest: %w", err)
	}
	for _, layer := range manifest.Layers {
		if slices.Contains(chartLayers, layer.MediaType) {
			return layer, nil
		}
	}
	return ocispec.Descriptor{}, errors.New("it is not a Helm chart")
}

// logins reads the credentials that `helm registry login` stored, and then Docker's, as Helm does.
func logins() (credentials.Store, error) {
	helm, err := credentials.NewStore(helmLoginFile(), credentials.StoreOptions{})
	if err != nil {
		return nil, err
	}
	docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return helm, nil //nolint:nilerr // Helm also does without Docker's
	}
	return credentials.NewStoreWithFallbacks(helm, docker), nil
}

// helmLoginFile looks where Helm and the Kubernetes plugin do.
func helmLoginFile() string {
	named := cmp.Or(os.Getenv("PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH"), os.Getenv("HELM_REGISTRY_CONFIG"))
	if named != "" {
		return named
	}
	settings := filepath.Join(os.Getenv("HOME"), ".config")
	if runtime.GOOS == "darwin" {
		settings = filepath.Join(os.Getenv("HOME"), "Library", "Preferences")
	}
	settings = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), settings)
	dir := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(settings, "helm"))
	legacy := filepath.Join(dir, "registry.json")
	if _, err := os.Stat(legacy); err == nil {
		return legacy
	}
	return filepath.Join(dir, "registry", "config.json")
}
