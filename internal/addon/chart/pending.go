package chart

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// Pending collects the releases that a preview would install or upgrade. The Kubernetes plugin's own preview does not
// render their charts. They are rendered afterwards, since one may need the CRDs of another.
type Pending struct {
	mu      sync.Mutex
	changes map[resource.URN]Change
}

// Change is an install or an upgrade that is still to come.
type Change struct {
	URN  resource.URN
	Name string
	// Namespace is empty while it is unknown.
	Namespace string
	// Chart is the path of a folder or an archive.
	Chart string
	// Values may hold secrets and unknown values.
	Values resource.PropertyValue
	// Minor is the version of Kubernetes that the stack asks for, if it does.
	Minor      string
	Kubeconfig pulumi.StringInput
}

type pendingKey struct{}

// Attach returns a context whose releases are collected.
func (p *Pending) Attach(ctx *pulumi.Context) *pulumi.Context { return ctx.WithValue(pendingKey{}, p) }

// Changes lists what was collected.
func (p *Pending) Changes() []Change {
	p.mu.Lock()
	defer p.mu.Unlock()
	var changes []Change
	for _, urn := range slices.Sorted(maps.Keys(p.changes)) {
		changes = append(changes, p.changes[urn])
	}
	return changes
}

func (p *Pending) add(change Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changes == nil {
		p.changes = map[resource.URN]Change{}
	}
	p.changes[change.URN] = change
}

// registerForPreview registers the hooks of a preview, which only look.
func (h *releaseHooks) registerForPreview(name string) (*pulumi.ResourceHookBinding, error) {
	checkFree, err := hook.RegisterCheck(h.ctx, name+"-check-free", h.kubeconfig, h.checkFree)
	if err != nil {
		return nil, err
	}
	note, err := h.ctx.RegisterResourceHook(name+"-note", h.note, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	return &pulumi.ResourceHookBinding{
		BeforeCreate: append(checkFree, note),
		BeforeUpdate: []*pulumi.ResourceHook{note},
	}, nil
}

func (h *releaseHooks) checkFree(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error {
	namespace := namespaceIn(args)
	if namespace == "" {
		// The namespace is still to be made, so it holds no release.
		return nil
	}
	records, err := history(ctx, client, namespace, h.release.Name)
	if err != nil {
		return err
	}
	return h.refuseForeign(records, namespace)
}

// refuseForeign keeps an install from taking over a release that this stack did not make.
func (h *releaseHooks) refuseForeign(records []record, namespace string) error {
	if !slices.ContainsFunc(records, record.foreign) {
		return h.refuseOtherStacks(records, namespace)
	}
	return hook.Refusef("the Helm release %[1]s is already in namespace %[2]s, "+
		"and something else made or changed it; turn this add-on off to keep it, "+
		"or remove it with `helm uninstall --namespace %[2]s %[1]s`", h.release.Name, namespace)
}

func (h *releaseHooks) note(args *pulumi.ResourceHookArgs) error {
	pending, isCollected := h.ctx.Value(pendingKey{}).(*Pending)
	if !isCollected {
		return nil
	}
	pending.add(Change{
		URN:        resource.URN(args.URN),
		Name:       h.release.Name,
		Namespace:  namespaceIn(args),
		Chart:      h.source.chart,
		Values:     args.NewInputs["values"],
		Minor:      h.minor,
		Kubeconfig: h.kubeconfig,
	})
	return nil
}

func namespaceIn(args *pulumi.ResourceHookArgs) string {
	namespace, _ := hook.Object(args).Object["namespace"].(string)
	return namespace
}
