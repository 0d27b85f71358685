package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// attendant does around a release what Helm leaves undone. Its hooks run only when the release changes.
type attendant struct {
	ctx        *pulumi.Context
	parent     pulumi.Resource
	kubeconfig pulumi.StringInput
	release    Release
	source     source
}

func newHooks(ctx *pulumi.Context, name string, a *attendant) (*pulumi.ResourceHookBinding, error) {
	beforeInstall, installErr := hook.Register(ctx, name+"-before-install", a.kubeconfig, a.inNamespace(a.clearForInstall))
	beforeUpgrade, upgradeErr := hook.Register(ctx, name+"-before-upgrade", a.kubeconfig, a.inNamespace(a.prepareUpgrade))
	explain, explainErr := ctx.RegisterErrorHook(name+"-explain", func(*pulumi.ErrorHookArgs) (retry bool, _ error) {
		_ = hook.Run(ctx, a.kubeconfig, a.inNamespace(a.explain)) // Helm's own error follows in any case
		return false, nil
	})
	binding := &pulumi.ResourceHookBinding{BeforeCreate: beforeInstall, BeforeUpdate: beforeUpgrade, OnError: []*pulumi.ErrorHook{explain}}
	return binding, errors.Join(installErr, upgradeErr, explainErr)
}

func (a *attendant) inNamespace(step func(ctx context.Context, client *kube.Client, namespace string) error) hook.Step {
	return func(ctx context.Context, client *kube.Client) error {
		namespace, err := hook.Value(ctx, a.release.Namespace)
		if err != nil {
			return err
		}
		return step(ctx, client, namespace)
	}
}

func (a *attendant) explain(ctx context.Context, client *kube.Client, namespace string) error {
	troubles, err := client.Troubles(ctx, namespace)
	if err != nil || len(troubles) == 0 {
		return err
	}
	const most = 10
	if len(troubles) > most {
		troubles = append(troubles[:most], fmt.Sprintf("and %d more", len(troubles)-most))
	}
	return a.ctx.Log.Error(fmt.Sprintf("Release %s failed:\n  %s", a.release.Name, strings.Join(troubles, "\n  ")), &pulumi.LogArgs{Resource: a.parent})
}

func (a *attendant) prepareUpgrade(ctx context.Context, client *kube.Client, namespace string) error {
	if err := a.clearForUpgrade(ctx, client, namespace); err != nil || !a.release.UpgradeCRDs {
		return err
	}
	crds, err := a.renderCRDs()
	if err != nil {
		return fmt.Errorf("reading the CRDs of chart %s: %w", a.source.chart, err)
	}
	return client.Apply(ctx, crds, metav1.ApplyOptions{FieldManager: "slipway", Force: true})
}

// renderCRDs has the Kubernetes plugin fetch the chart, so it comes the same way as for the release.
func (a *attendant) renderCRDs() ([]*unstructured.Unstructured, error) {
	type fetch struct {
		Repo string `json:"repo,omitempty"`
	}
	options := struct {
		Chart   string `json:"chart"`
		Path    string `json:"path,omitempty"`
		Version string `json:"version"`
		Release string `json:"release_name"`
		Fetch   fetch  `json:"fetch_opts"`
	}{Chart: a.source.chart, Version: a.source.version, Release: a.release.Name, Fetch: fetch{a.source.repository}}
	if a.source.local {
		options.Path, options.Chart = filepath.Dir(a.source.chart), filepath.Base(a.source.chart)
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
	if err := a.ctx.Invoke("kubernetes:helm:template", &args, &rendered, pulumi.Parent(a.parent)); err != nil {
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
