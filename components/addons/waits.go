package addons

import (
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// awaitPods registers the wait for the add-on's workloads, if it has any, and returns what comes last in the add-on.
func (b *builder) awaitPods(addon addon, after []pulumi.Resource) ([]pulumi.Resource, error) {
	var workloads []protocol.Workload
	var contents []map[string]any
	for _, object := range addon.stages()[workloadStage] {
		workloads = append(workloads, protocol.Workload(object.ref()))
		contents = append(contents, object.Object)
	}
	if len(workloads) == 0 {
		return after, nil
	}
	text, err := json.Marshal(contents)
	if err != nil {
		return nil, err
	}
	pods, err := bindings.NewWorkloads(b.ctx, b.name+"-"+addon.name, bindings.WorkloadsArgs{
		Kubeconfig:     b.args.Cluster.Kubeconfig,
		Addon:          addon.name,
		Workloads:      workloads,
		Checksum:       pulumi.String(workload.Checksum(string(text))),
		TimeoutSeconds: int(addon.Timeout.Seconds()),
	}, pulumi.Parent(b.component), pulumi.DependsOn(after))
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{pods}, nil
}

// awaitURL registers the wait for the add-on's URL. It returns nil if there is nothing to request.
func (b *builder) awaitURL(addon addon, after []pulumi.Resource) (*bindings.Answer, error) {
	switch {
	case addon.url == nil:
		return nil, nil
	case b.args.IngressURL == nil:
		return nil, fmt.Errorf("the url of %s is requested through an ingress; set Args.IngressURL", addon.name)
	case b.args.Cluster.Simulated:
		shown := addon.URL
		if filled, known := addon.url.(pulumi.String); known {
			shown = string(filled)
		}
		message := shown + " is not requested: no container runs in this cluster, so nothing can answer."
		return nil, b.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: b.component})
	}
	return bindings.NewAnswer(b.ctx, b.name+"-"+addon.name, bindings.AnswerArgs{
		URL:            addon.url,
		IngressURL:     b.args.IngressURL,
		CACertificate:  b.args.CACertificate,
		TimeoutSeconds: int(addon.Timeout.Seconds()),
	}, pulumi.Parent(b.component), pulumi.DependsOn(after))
}
