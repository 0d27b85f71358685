package foresee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

const (
	// maxRenderedBytes leaves room for the largest sets of CRDs.
	maxRenderedBytes = 256 << 20
	// noCluster is a kubeconfig that keeps the plugin from looking for the user's own.
	noCluster = `{"apiVersion": "v1", "kind": "Config"}`
)

// renderer is a Kubernetes plugin of our own, so charts are rendered by the Helm that will install them. The engine's
// plugin would not do: the engine asks it nothing while its cluster is still to be made.
type renderer struct {
	process    *exec.Cmd
	connection *grpc.ClientConn
}

// startRenderer starts a plugin that knows no cluster. The caller must close it.
func startRenderer(ctx context.Context, tempDir string, say toolchain.Say) (*renderer, error) {
	path, err := toolchain.KubernetesPlugin(ctx, say)
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, path)
	process.Env = append(os.Environ(), "TMPDIR="+tempDir)
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	started := &renderer{process: process}
	var port int
	_, err = fmt.Fscanln(output, &port)
	if err == nil {
		err = started.connect(ctx, port)
	}
	if err != nil {
		started.close()
		return nil, fmt.Errorf("starting the Kubernetes plugin: %w", err)
	}
	return started, nil
}

func (r *renderer) connect(ctx context.Context, port int) (err error) {
	r.connection, err = grpc.NewClient(fmt.Sprintf("127.0.0.1:%d", port),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxRenderedBytes)),
	)
	if err != nil {
		return err
	}
	settings := &pulumirpc.ConfigureRequest{
		Variables: map[string]string{"kubernetes:config:kubeconfig": noCluster},
		Args:      &structpb.Struct{Fields: map[string]*structpb.Value{"kubeconfig": structpb.NewStringValue(noCluster)}},
	}
	_, err = pulumirpc.NewResourceProviderClient(r.connection).Configure(ctx, settings)
	return err
}

func (r *renderer) close() {
	if r.connection != nil {
		_ = r.connection.Close()
	}
	// The plugin holds nothing that needs an orderly end.
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

// renderOptions are the options of the plugin's function that renders a chart.
type renderOptions struct {
	Path        string       `json:"path"`
	Chart       string       `json:"chart"`
	Release     string       `json:"release_name"`
	Namespace   string       `json:"namespace"`
	Values      chart.Values `json:"values"`
	KubeVersion string       `json:"kube_version"`
	APIVersions []string     `json:"api_versions,omitempty"`
	// SkipCRDs leaves out the chart's crds folder.
	SkipCRDs bool `json:"skip_crd_rendering"`
}

// rejection is Helm's reason to refuse a chart with its values.
type rejection struct{ reason string }

func (r rejection) Error() string { return r.reason }

// rejectionPrefixes are what the plugin puts before Helm's own errors.
var rejectionPrefixes = []string{"failed to create chart from template: ", "failed to load chart from temp directory: "}

// render returns a [rejection] if the chart is at fault, and any other error if the plugin is.
func (r *renderer) render(ctx context.Context, options renderOptions) ([]*unstructured.Unstructured, error) {
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	response, err := pulumirpc.NewResourceProviderClient(r.connection).Invoke(ctx, &pulumirpc.InvokeRequest{
		Tok:  "kubernetes:helm:template",
		Args: &structpb.Struct{Fields: map[string]*structpb.Value{"jsonOpts": structpb.NewStringValue(string(text))}},
	})
	if err != nil {
		message := status.Convert(err).Message()
		for _, prefix := range rejectionPrefixes {
			if _, reason, found := strings.Cut(message, prefix); found {
				return nil, rejection{strings.TrimSpace(reason)}
			}
		}
		return nil, errors.New(message)
	}
	var objects []*unstructured.Unstructured
	for _, item := range response.GetReturn().GetFields()["result"].GetListValue().GetValues() {
		objects = append(objects, &unstructured.Unstructured{Object: item.GetStructValue().AsMap()})
	}
	return objects, nil
}
