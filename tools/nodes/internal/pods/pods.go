// Package pods runs static pods as plain processes. They are recorded in files, so they outlive the kubelet that
// started them, and containerd can stop them.
package pods

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const recordDir = "/run/lab/pods"

// Process is the latest run of a pod's one container.
type Process struct {
	Pod      *corev1.Pod
	PID      int
	Started  time.Time
	Restarts int32
}

// List returns the recorded processes, alive or not.
func List() ([]Process, error) {
	paths, _ := filepath.Glob(recordDir + "/*.json")
	var all []Process
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		var process Process
		if err := json.Unmarshal(data, &process); err != nil {
			return nil, err
		}
		all = append(all, process)
	}
	return all, nil
}

// Start runs the program that the pod's image stands for.
func Start(pod *corev1.Pod, restarts int32) error {
	container := pod.Spec.Containers[0]
	words := slices.Concat(container.Command, container.Args)
	if len(words) == 0 {
		return fmt.Errorf("%s has no command", pod.Name)
	}
	logDir := fmt.Sprintf("/var/log/pods/%s_%s_%s/%s", pod.Namespace, pod.Name, pod.UID, container.Name)
	if err := prepareVolumes(pod); err != nil {
		return err
	}
	if err := os.MkdirAll(logDir, 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(logDir+"/0.log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := exec.CommandContext(context.Background(), program(container.Image))
	cmd.Args = words
	cmd.Env = []string{"HOME=/"}
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return Process{Pod: pod, PID: cmd.Process.Pid, Started: time.Now(), Restarts: restarts}.save()
}

// save writes the record under another name first, so that no reader sees half of it.
func (p Process) save() error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	draft := p.record() + ".new"
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, p.record())
}

func program(image string) string {
	name, tag, _ := strings.Cut(filepath.Base(image), ":")
	if name == "etcd" {
		return "/lab/etcd"
	}
	return filepath.Join("/lab", tag, name)
}

func prepareVolumes(pod *corev1.Pod) error {
	for _, volume := range pod.Spec.Volumes {
		host := volume.HostPath
		if host == nil || host.Type == nil {
			continue
		}
		var err error
		switch *host.Type {
		case corev1.HostPathDirectoryOrCreate:
			err = os.MkdirAll(host.Path, 0o755)
		case corev1.HostPathDirectory, corev1.HostPathFile:
			_, err = os.Stat(host.Path)
		default:
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p Process) record() string { return filepath.Join(recordDir, string(p.Pod.UID)+".json") }

// Alive tells whether the process still runs.
func (p Process) Alive() bool { return syscall.Kill(p.PID, 0) == nil }

// Signal signals the process, if it still runs.
func (p Process) Signal(signal syscall.Signal) { _ = syscall.Kill(p.PID, signal) }

// Forget removes the record.
func (p Process) Forget() error { return os.RemoveAll(p.record()) }
