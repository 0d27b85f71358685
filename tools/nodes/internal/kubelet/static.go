package kubelet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/tools/nodes/internal/containerd"
	"github.com/slipway-platform/slipway/tools/nodes/internal/pods"
)

const (
	grace = corev1.DefaultTerminationGracePeriodSeconds * time.Second
	// crashDelay keeps a program that cannot start from using up the machine.
	crashDelay = 5 * time.Second
)

type staticPods struct {
	dir, node string
	// stopping holds when each process was asked to stop.
	stopping map[int]time.Time
}

// sync takes one step towards the manifests. A changed pod starts only when its predecessor has ended.
func (s *staticPods) sync(ctx context.Context) error {
	runtime, err := new(net.Dialer).DialContext(ctx, "unix", containerd.Socket)
	if err != nil {
		return err
	}
	runtime.Close()
	desired, err := s.manifests()
	if err != nil {
		return err
	}
	processes, err := pods.List()
	if err != nil {
		return err
	}
	for _, process := range processes {
		pod := desired[process.Pod.Name]
		delete(desired, process.Pod.Name)
		_, stopping := s.stopping[process.PID]
		switch {
		case stopping || pod == nil || pod.UID != process.Pod.UID:
			err = errors.Join(err, s.stop(process))
		case !process.Alive() && time.Since(process.Started) > crashDelay:
			log.Printf("restarting %s", pod.Name)
			err = errors.Join(err, pods.Start(pod, process.Restarts+1))
		}
	}
	for _, pod := range desired {
		failure := pods.Start(pod, 0)
		if failure == nil {
			log.Printf("started %s from %s", pod.Name, pod.Spec.Containers[0].Image)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (s *staticPods) stop(process pods.Process) error {
	since, asked := s.stopping[process.PID]
	switch {
	case !process.Alive():
		delete(s.stopping, process.PID)
		return process.Forget()
	case !asked:
		log.Printf("stopping %s", process.Pod.Name)
		s.stopping[process.PID] = time.Now()
		process.Signal(syscall.SIGTERM)
	case time.Since(since) > grace:
		process.Signal(syscall.SIGKILL)
	}
	return nil
}

// manifests reads every file that is not hidden, as the real kubelet does, and returns the pods by name.
func (s *staticPods) manifests() (map[string]*corev1.Pod, error) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "[^.]*"))
	desired := map[string]*corev1.Pod{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		pod := &corev1.Pod{}
		if err := yaml.Unmarshal(data, pod); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(pod.Spec.Containers) != 1 {
			return nil, fmt.Errorf("%s: want a pod with one container", path)
		}
		pod.Name, pod.Spec.NodeName = pod.Name+"-"+s.node, s.node
		// The hash is of the pod and not of the file, so a comment restarts nothing.
		pod.UID = types.UID(fmt.Sprintf("%.16x", sha256.Sum256([]byte(pod.String()))))
		desired[pod.Name] = pod
	}
	return desired, nil
}
