//go:build addons && linux

package rig

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/distribution/reference"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

// runPods starts each pod that has been scheduled, and ends each that is being deleted.
func (r *Rig) runPods() {
	stops := map[types.UID]context.CancelFunc{}
	address := Gateway
	r.repeat("following the pods", func() error {
		pods, err := r.Client.CoreV1().Pods("").List(r.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			return err
		}
		for _, spec := range pods.Items {
			if stops[spec.UID] == nil {
				address = address.Next()
				stops[spec.UID] = r.start(&pod{Pod: spec, rig: r, address: address})
			}
			if spec.DeletionTimestamp == nil {
				continue
			}
			stops[spec.UID]()
			err := r.Client.CoreV1().Pods(spec.Namespace).Delete(r.ctx, spec.Name, *metav1.NewDeleteOptions(0))
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}

// start runs a pod until it is stopped. If its program fails, so does the test.
func (r *Rig) start(p *pod) context.CancelFunc {
	ctx, stop := context.WithCancel(r.ctx)
	r.work.Go(func() {
		err := p.run(ctx)
		if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
			r.t.Errorf("pod %s/%s: %v", p.Namespace, p.Name, err)
		}
	})
	return stop
}

// Logs returns what each program has written, by its pod's namespace and name, as "ingress_traefik-5d8c-x7k2p".
func (r *Rig) Logs() map[string]string {
	paths, err := filepath.Glob(filepath.Join(r.dir, "*.log"))
	require.NoError(r.t, err)
	logs := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(r.t, err)
		logs[strings.TrimSuffix(filepath.Base(path), ".log")] = string(text)
	}
	return logs
}

// pod is a Pod and the address that it was given. Only its first container runs.
type pod struct {
	corev1.Pod
	rig     *Rig
	address netip.Addr
}

func (p *pod) container() corev1.Container { return p.Spec.Containers[0] }

func (p *pod) isJob() bool { return p.Spec.RestartPolicy != corev1.RestartPolicyAlways }

// run runs the pod's program, and reports its state as the pod's status.
func (p *pod) run(ctx context.Context) error {
	image, err := reference.ParseNormalizedNamed(p.container().Image)
	if err != nil {
		return err
	}
	entryPoint, found := p.rig.Images[image.Name()]
	if !found {
		return p.simulate(ctx)
	}
	if err := p.createRoot(ctx, entryPoint[0]); err != nil {
		return err
	}
	if err := p.report(ctx, corev1.PodRunning, false); err != nil {
		return err
	}
	ended := make(chan error, 1)
	p.rig.work.Go(func() { ended <- p.execute(ctx, entryPoint[1:]) })

	ready := false
	for {
		pause(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The pod was stopped on purpose.
		}
		select {
		case err := <-ended:
			if err != nil {
				return err
			}
			return p.report(ctx, corev1.PodSucceeded, false)
		default:
		}
		if err := p.refreshFiles(ctx); err != nil {
			return err
		}
		if !ready && p.answers(ctx) {
			ready = true
			if err := p.report(ctx, corev1.PodRunning, true); err != nil {
				return err
			}
		}
	}
}

// simulate does what the sandbox does for every pod.
func (p *pod) simulate(ctx context.Context) error {
	if p.isJob() {
		return p.report(ctx, corev1.PodSucceeded, false)
	}
	return p.report(ctx, corev1.PodRunning, true)
}

func (p *pod) report(ctx context.Context, phase corev1.PodPhase, ready bool) error {
	readiness := corev1.ConditionFalse
	if ready {
		readiness = corev1.ConditionTrue
	}
	now := metav1.Now()
	pods := p.rig.Client.CoreV1().Pods(p.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := pods.Get(ctx, p.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		current.Status.Phase = phase
		current.Status.PodIP = p.address.String()
		current.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: now},
			{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
			{Type: corev1.PodReady, Status: readiness, LastTransitionTime: now},
		}
		_, err = pods.UpdateStatus(ctx, current, metav1.UpdateOptions{})
		return err
	})
}
