// Package containerd serves as much of CRI as kubeadm calls.
package containerd

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/wait"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/slipway-platform/slipway/tools/nodes/internal/pods"
)

// Socket is where CRI is served.
const Socket = "/run/containerd/containerd.sock"

const version = "v2.0.0-standin"

// Run serves until the process is ended.
func Run(ctx context.Context, args []string) error {
	if slices.Contains(args, "--version") {
		fmt.Println("containerd github.com/containerd/containerd/v2", version)
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(Socket), 0o711); err != nil {
		return err
	}
	if err := os.RemoveAll(Socket); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", Socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, runtime{})
	cri.RegisterImageServiceServer(server, images{})
	return server.Serve(listener)
}

type runtime struct {
	cri.UnimplementedRuntimeServiceServer
}

func (runtime) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{
		Version:           "0.1.0",
		RuntimeName:       "containerd",
		RuntimeVersion:    version,
		RuntimeApiVersion: "v1",
	}, nil
}

func (runtime) Status(context.Context, *cri.StatusRequest) (*cri.StatusResponse, error) {
	conditions := []*cri.RuntimeCondition{{Type: cri.RuntimeReady, Status: true}, {Type: cri.NetworkReady, Status: true}}
	return &cri.StatusResponse{Status: &cri.RuntimeStatus{Conditions: conditions}}, nil
}

func (runtime) ListPodSandbox(context.Context, *cri.ListPodSandboxRequest) (*cri.ListPodSandboxResponse, error) {
	all, err := pods.List()
	response := &cri.ListPodSandboxResponse{}
	for _, p := range all {
		response.Items = append(response.Items, &cri.PodSandbox{Id: string(p.Pod.UID)})
	}
	return response, err
}

func (runtime) StopPodSandbox(ctx context.Context, r *cri.StopPodSandboxRequest) (*cri.StopPodSandboxResponse, error) {
	return &cri.StopPodSandboxResponse{}, withPod(r.PodSandboxId, func(p pods.Process) error {
		p.Signal(syscall.SIGKILL) // CRI has no grace period for a sandbox.
		return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 10*time.Second, true,
			func(context.Context) (bool, error) { return !p.Alive(), nil })
	})
}

func (runtime) RemovePodSandbox(
	_ context.Context, r *cri.RemovePodSandboxRequest,
) (*cri.RemovePodSandboxResponse, error) {
	return &cri.RemovePodSandboxResponse{}, withPod(r.PodSandboxId, func(p pods.Process) error {
		p.Signal(syscall.SIGKILL)
		return p.Forget()
	})
}

func withPod(id string, do func(pods.Process) error) error {
	all, err := pods.List()
	for _, p := range all {
		if string(p.Pod.UID) == id {
			return do(p)
		}
	}
	return err
}

// images claims to have every image.
type images struct {
	cri.UnimplementedImageServiceServer
}

func (images) ImageFsInfo(context.Context, *cri.ImageFsInfoRequest) (*cri.ImageFsInfoResponse, error) {
	return &cri.ImageFsInfoResponse{}, nil
}

func (images) ImageStatus(_ context.Context, r *cri.ImageStatusRequest) (*cri.ImageStatusResponse, error) {
	return &cri.ImageStatusResponse{Image: &cri.Image{Id: r.GetImage().GetImage(), Size: 1}}, nil
}

func (images) PullImage(_ context.Context, r *cri.PullImageRequest) (*cri.PullImageResponse, error) {
	return &cri.PullImageResponse{ImageRef: r.GetImage().GetImage()}, nil
}
