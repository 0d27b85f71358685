package addons

import (
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// awaitPods registers the wait for the add-on's workloads, if it has any, and returns what comes last in the add-on.
func (b *builder) awaitPods(a addon, after []pulumi.Resource) ([]pulumi.Resource, error) {
	in := protocol.Workloads{Addon: a.name, TimeoutSeconds: int(a.Timeout.Seconds())}
	var contents []map[string]any
	for _, o := range a.stages()[workloadStage] {
		in.Workloads = append(in.Workloads, protocol.Workload(o.ref()))
		contents = append(contents, o.Object)
	}
	if len(in.Workloads) == 0 {
		return after, nil
	}
	text, err := json.Marshal(contents)
	if err != nil {
		return nil, err
	}
	in.Checksum = workload.Checksum(string(text))
	pods, err := protocol.Register(b.ctx, protocol.WorkloadsType, b.name+"-"+a.name, in, protocol.In(b.args.Cluster.Kubeconfig),
		pulumi.Parent(b.component), pulumi.DependsOn(after))
	return []pulumi.Resource{pods}, err
}

// awaitURL registers the wait for the add-on's URL, if it has one, and adds it to urls.
func (b *builder) awaitURL(a addon, after []pulumi.Resource, urls pulumi.StringMap) error {
	switch {
	case a.URL == "":
		return nil
	case b.args.IngressURL == nil:
		return fmt.Errorf("the url of %s is requested through an ingress; set Args.IngressURL", a.name)
	case b.args.Cluster.Simulated:
		message := a.URL + " is not requested: no container runs in this cluster, so nothing can answer."
		return b.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: b.component})
	}
	later := pulumi.Map{"ingressURL": b.args.IngressURL}
	if b.args.CACertificate != nil {
		later["caCertificate"] = b.args.CACertificate
	}
	var answer struct {
		pulumi.CustomResourceState

		Answered pulumi.StringOutput `pulumi:"answered"`
	}
	in := protocol.Answer{URL: a.URL, TimeoutSeconds: int(a.Timeout.Seconds())}
	err := protocol.RegisterInto(b.ctx, protocol.AnswerType, b.name+"-"+a.name, in, later, &answer,
		pulumi.Parent(b.component), pulumi.DependsOn(after))
	urls[a.name] = answer.Answered
	return err
}
