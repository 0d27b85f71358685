// Package crds is the resource for a checksummed file of CRDs. They stay out of the state, which they would
// swell by megabytes, and are never deleted, since a CRD takes all its objects along.
package crds

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const (
	fieldManager    = "slipway"
	maxBytes        = 8 << 20
	downloadTimeout = 2 * time.Minute
)

// Outputs lists what was applied.
type Outputs struct {
	Objects []kube.Ref `json:"objects"`
}

// Bundle implements [lifecycle.Resource].
type Bundle struct {
	lifecycle.Passive[protocol.CRDBundle, Outputs]
}

type instance = lifecycle.Instance[protocol.CRDBundle, Outputs]

// Create applies the file.
func (b Bundle) Create(ctx context.Context, _ string, in protocol.CRDBundle) (string, Outputs, error) {
	out, err := b.Update(ctx, instance{}, in)
	return "crds", out, err
}

// Inspect asks to apply the file again if one of its objects was deleted.
func (Bundle) Inspect(ctx context.Context, current instance, next protocol.CRDBundle) (lifecycle.Change, error) {
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return lifecycle.Change{}, err
	}
	for _, ref := range current.Outputs.Objects {
		_, err := client.Get(ctx, ref)
		if apierrors.IsNotFound(err) {
			return lifecycle.Change{Property: "objects"}, nil
		}
		if err != nil {
			lifecycle.NotChecked(ctx, "the Gateway API's CRDs", err)
			break
		}
	}
	return lifecycle.Change{}, nil
}

// Update applies the file, and takes no field from another owner.
func (Bundle) Update(ctx context.Context, _ instance, next protocol.CRDBundle) (Outputs, error) {
	data, err := fetch(ctx, next.Source)
	if err != nil {
		return Outputs{}, errUnreadable(next.Source, err)
	}
	objects, err := verify(next, data)
	if err != nil {
		return Outputs{}, err
	}
	client, err := kube.Connect(next.Kubeconfig)
	if err != nil {
		return Outputs{}, err
	}
	err = client.Apply(ctx, objects, metav1.ApplyOptions{FieldManager: fieldManager})
	if apierrors.IsConflict(err) {
		return Outputs{}, errTaken(err)
	}
	if err != nil {
		return Outputs{}, err
	}
	var out Outputs
	for _, object := range objects {
		out.Objects = append(out.Objects, kube.RefTo(object))
	}
	return out, nil
}

// verify checks the file against its checksum, and returns its objects.
func verify(in protocol.CRDBundle, data []byte) ([]*unstructured.Unstructured, error) {
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != in.SHA256 {
		return nil, fmt.Errorf("cluster.gatewayAPI.sha256: %q has the checksum %s, not %s; "+
			"if that file is the one you mean, set this key to it", in.Source, sum, in.SHA256)
	}
	objects, err := manifests.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("cluster.gatewayAPI.source: %q is not Kubernetes YAML: %w", in.Source, err)
	}
	return objects, nil
}

func errUnreadable(source string, cause error) error {
	return fmt.Errorf("cluster.gatewayAPI.source: %q cannot be read; set it to a copy of the file: %w", source, cause)
}

func errTaken(conflict error) error {
	return fmt.Errorf("something else installed the Gateway API's CRDs; "+
		"set cluster.gatewayAPI.installCRDs: false to leave them to it: %w", conflict)
}

func fetch(ctx context.Context, source string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	body, err := open(ctx, source)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", maxBytes>>20)
	}
	return data, err
}

func open(ctx context.Context, source string) (io.ReadCloser, error) {
	if !strings.Contains(source, "://") {
		return os.Open(config.ExpandHome(source))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}
