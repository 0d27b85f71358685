package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// Objects reads and writes objects of any kind in a project's cluster.
type Objects struct {
	*kube.Client
	t testing.TB
}

// Objects connects to the stack's cluster.
func (p *Project) Objects() Objects {
	p.t.Helper()
	client, err := kube.Connect(p.Output("kubeconfig"))
	require.NoError(p.t, err)
	return Objects{client, p.t}
}

// ApplyYAML applies documents as somebody other than Slipway.
func (o Objects) ApplyYAML(text string) {
	o.t.Helper()
	objects, err := manifests.Parse([]byte(text))
	require.NoError(o.t, err)
	require.NoError(o.t, o.Apply(o.t.Context(), objects, metav1.ApplyOptions{FieldManager: "test", Force: true}))
}

// ApplyFiles applies the files that match a pattern.
func (o Objects) ApplyFiles(pattern string) {
	o.t.Helper()
	o.ApplyYAML(ReadFiles(o.t, pattern))
}

// ReadFiles joins the YAML files that match a pattern.
func ReadFiles(t testing.TB, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		all = append(all, "\n---\n"...)
		all = append(all, data...)
	}
	return string(all)
}

// Has tells whether an object exists.
func (o Objects) Has(apiVersion, kind, namespace, name string) bool {
	o.t.Helper()
	_, err := o.Get(o.t.Context(), kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	require.True(o.t, err == nil || apierrors.IsNotFound(err) || meta.IsNoMatchError(err), err)
	return err == nil
}

// HasCRD tells whether a CRD exists.
func (o Objects) HasCRD(name string) bool {
	return o.Has("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
}
