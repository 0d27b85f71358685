//go:build addons && linux

package rig

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// execute runs the pod's program to its end, in the pod's network and root folder. It takes over its goroutine.
func (p *pod) execute(ctx context.Context, firstArgs []string) error {
	if err := enterPodNetwork(ctx, p.Name, p.address); err != nil {
		return err
	}
	log, err := os.Create(p.root() + ".log")
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.CommandContext(ctx, programPath, firstArgs...)
	var references []string
	for name, value := range p.variables() {
		cmd.Env = append(cmd.Env, name+"="+value)
		references = append(references, "$("+name+")", value)
	}
	expander := strings.NewReplacer(references...)
	for _, arg := range p.container().Args {
		cmd.Args = append(cmd.Args, expander.Replace(arg))
	}
	cmd.Dir = "/"
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: p.root(), Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%q: %w", cmd.Args[1:], err)
	}
	if !p.isJob() {
		return fmt.Errorf("%q ended", cmd.Args[1:])
	}
	return nil
}

// variables returns the pod's environment, without the variables that come from resource limits, which only tune
// Go's runtime.
func (p *pod) variables() map[string]string {
	variables := map[string]string{
		"KUBERNETES_SERVICE_HOST": "kubernetes.default.svc",
		"KUBERNETES_SERVICE_PORT": "443",
		"HOME":                    "/",
		"GODEBUG":                 "netdns=go", // The root folder lacks the C library's resolver.
	}
	fields := map[string]string{
		"metadata.name":      p.Name,
		"metadata.namespace": p.Namespace,
		"status.podIP":       p.address.String(),
	}
	for _, variable := range p.container().Env {
		source := variable.ValueFrom
		switch {
		case source == nil:
			variables[variable.Name] = variable.Value
		case source.FieldRef != nil:
			variables[variable.Name] = fields[source.FieldRef.FieldPath]
		}
	}
	return variables
}

// answers tells whether the pod passes its readiness probe, or has none.
func (p *pod) answers(ctx context.Context) bool {
	probe := p.container().ReadinessProbe
	if probe == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	url := "http://" + netip.AddrPortFrom(p.address, p.portOf(probe.HTTPGet)).String() + probe.HTTPGet.Path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusBadRequest
}

func (p *pod) portOf(probe *corev1.HTTPGetAction) uint16 {
	named := map[string]int32{}
	for _, port := range p.container().Ports {
		named[port.Name] = port.ContainerPort
	}
	return uint16(cmp.Or(probe.Port.IntVal, named[probe.Port.StrVal]))
}
