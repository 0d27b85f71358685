package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// maxProblems limits how many pods and events an explanation lists.
const maxProblems = 10

// releaseHooks does around a release what Helm leaves undone. The hooks run only when the release changes.
type releaseHooks struct {
	ctx        *pulumi.Context
	parent     pulumi.Resource
	kubeconfig pulumi.StringInput
	release    Release
	source     source
	// minor is the cluster's version, if that is known.
	minor string
}

// register registers the hooks under names that start with the release's resource name.
func (h *releaseHooks) register(name string) (*pulumi.ResourceHookBinding, error) {
	if h.ctx.DryRun() {
		return h.registerForPreview(name)
	}
	beforeInstall, err := hook.Register(h.ctx, name+"-before-install", h.kubeconfig, h.inNamespace(h.prepareInstall))
	if err != nil {
		return nil, err
	}
	beforeUpgrade, err := hook.Register(h.ctx, name+"-before-upgrade", h.kubeconfig, h.inNamespace(h.prepareUpgrade))
	if err != nil {
		return nil, err
	}
	explain, err := h.ctx.RegisterErrorHook(name+"-explain", func(*pulumi.ErrorHookArgs) (retry bool, err error) {
		// Helm's own error follows in any case, so a failure to explain it is not reported.
		_ = hook.Run(h.ctx, h.kubeconfig, h.inNamespace(h.explain))
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	sign, err := h.registerSigning(name)
	if err != nil {
		return nil, err
	}
	return &pulumi.ResourceHookBinding{
		AfterCreate:  []*pulumi.ResourceHook{sign},
		AfterUpdate:  []*pulumi.ResourceHook{sign},
		BeforeCreate: beforeInstall,
		BeforeUpdate: beforeUpgrade,
		OnError:      []*pulumi.ErrorHook{explain},
	}, nil
}

// namespacedStep is a [hook.Step] that also needs the release's namespace.
type namespacedStep func(ctx context.Context, client *kube.Client, namespace string) error

func (h *releaseHooks) inNamespace(step namespacedStep) hook.Step {
	return func(ctx context.Context, client *kube.Client) error {
		namespace, err := hook.Value(ctx, h.release.Namespace)
		if err != nil {
			return err
		}
		return step(ctx, client, namespace)
	}
}

// explain logs what keeps the namespace's pods from running, since Helm says only that it timed out.
func (h *releaseHooks) explain(ctx context.Context, client *kube.Client, namespace string) error {
	problems, err := client.PodProblems(ctx, namespace)
	if err != nil {
		return err
	}
	if len(problems) == 0 {
		return nil
	}
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more", more))
	}
	message := fmt.Sprintf("Release %s failed:\n  %s", h.release.Name, strings.Join(problems, "\n  "))
	return h.ctx.Log.Error(message, &pulumi.LogArgs{Resource: h.parent})
}

func (h *releaseHooks) prepareUpgrade(ctx context.Context, client *kube.Client, namespace string) error {
	if err := h.acceptUnfinishedRevision(ctx, client, namespace); err != nil {
		return err
	}
	if !h.release.UpgradeCRDs {
		return nil
	}
	crds, err := h.renderCRDs()
	if err != nil {
		return fmt.Errorf("reading the CRDs of chart %s: %w", h.source.chart, err)
	}
	return client.Apply(ctx, crds, metav1.ApplyOptions{FieldManager: "slipway", Force: true})
}

// templateOptions are the options of the Kubernetes plugin's function that renders a chart.
type templateOptions struct {
	Chart   string `json:"chart"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version"`
	Release string `json:"release_name"`
	Fetch   struct {
		Repo string `json:"repo,omitempty"`
	} `json:"fetch_opts"`
}

// renderCRDs has the Kubernetes plugin fetch the chart, so it comes the same way as for the release.
func (h *releaseHooks) renderCRDs() ([]*unstructured.Unstructured, error) {
	options := templateOptions{Chart: h.source.chart, Version: h.source.version, Release: h.release.Name}
	options.Fetch.Repo = h.source.repository
	if h.source.local {
		options.Path = filepath.Dir(h.source.chart)
		options.Chart = filepath.Base(h.source.chart)
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	var rendered struct {
		Objects []map[string]any `pulumi:"result"`
	}
	args := struct {
		Options string `pulumi:"jsonOpts"`
	}{string(text)}
	if err := h.ctx.Invoke("kubernetes:helm:template", &args, &rendered, pulumi.Parent(h.parent)); err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, object := range rendered.Objects {
		if object["kind"] == "CustomResourceDefinition" {
			crds = append(crds, &unstructured.Unstructured{Object: object})
		}
	}
	return crds, nil
}
