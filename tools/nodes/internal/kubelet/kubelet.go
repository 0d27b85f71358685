// Package kubelet runs static pods as plain processes, registers the node, and pretends to run every other pod.
package kubelet

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

type kubelet struct {
	settings
	client kubernetes.Interface
}

// Run works until the process is ended.
func Run(ctx context.Context, args []string) error {
	version, err := ownVersion()
	if err != nil {
		return err
	}
	if slices.Contains(args, "--version") {
		fmt.Println("Kubernetes", version)
		return nil
	}
	settings, err := readSettings(version, args)
	if err != nil {
		return err
	}
	agent := &kubelet{settings: settings}
	if err := agent.checkKubeconfigs(); err != nil {
		return err
	}
	// Static pods come first: on a control plane, the API server that the rest needs is one of them.
	static := &staticPods{dir: agent.StaticPodPath, node: agent.name, stopping: map[int]time.Time{}}
	go every(ctx, 500*time.Millisecond, "running static pods", static.sync)
	go agent.serveCluster(ctx)
	http.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") })
	return http.ListenAndServe("127.0.0.1:10248", nil)
}

func (k *kubelet) serveCluster(ctx context.Context) {
	retry(ctx, "getting a client certificate", k.connect)
	retry(ctx, "registering", k.register)
	log.Printf("registered %s at %s", k.name, k.version)
	if k.ServerTLSBootstrap {
		go retry(ctx, "getting a serving certificate", k.requestServingCertificate)
	}
	go every(ctx, 10*time.Second, "reporting the node", k.heartbeat)
	// Polling recovers from an API server's restart at once, where an informer would back off.
	every(ctx, 2*time.Second, "reporting pods", k.syncPods)
}

// every repeats a step, and logs an error only when it is new.
func every(ctx context.Context, interval time.Duration, what string, step func(context.Context) error) {
	last := ""
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := step(ctx)
		if err != nil && err.Error() != last {
			log.Printf("%s: %v", what, err)
		}
		last = fmt.Sprint(err)
	}, interval)
}

// retry repeats a step until it succeeds. As with the real kubelet, the deadline belongs to whoever waits for the node.
func retry(ctx context.Context, what string, step func(context.Context) error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	every(ctx, time.Second, what, func(ctx context.Context) error {
		err := step(ctx)
		if err == nil {
			done()
		}
		return err
	})
}
