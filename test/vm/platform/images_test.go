//go:build vm && charts && linux

package platform

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
	"github.com/slipway-platform/slipway/test/vm/clang"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

// unprivileged is the user of images whose charts name none, and yet forbid root.
const unprivileged = "65534"

// ciliumImages follow the layout of Cilium's own, without Envoy and with the compiler outside the guest.
func ciliumImages(t *testing.T, hosts *lab.Lab) []guest.Image {
	t.Helper()
	programs, err := cacheDir("cilium")
	require.NoError(t, err)
	objects, err := cacheDir("cilium-objects")
	require.NoError(t, err)
	source := harness.ModuleDir(t, "cilium", "github.com/cilium/cilium")

	files := map[string]string{
		"usr/bin/cilium-agent":            filepath.Join(programs, "daemon"),
		"usr/bin/cilium-dbg":              filepath.Join(programs, "cilium-dbg"),
		"usr/bin/cilium-health-responder": filepath.Join(programs, "responder"),
		"usr/bin/cilium-mount":            filepath.Join(programs, "mount"),
		"usr/bin/cilium-sysctlfix":        filepath.Join(programs, "sysctlfix"),
		"opt/cni/bin/cilium-cni":          filepath.Join(programs, "cilium-cni"),
		"init-container.sh":               filepath.Join(source, "images/cilium/init-container.sh"),
		"install-plugin.sh":               filepath.Join(source, "plugins/cilium-cni/install-plugin.sh"),
		"cni-uninstall.sh":                filepath.Join(source, "plugins/cilium-cni/cni-uninstall.sh"),
		"usr/bin/clang":                   ownProgram(t, "./test/vm/clang/client"),
		clang.AddressFile[1:]:             textFile(t, hosts.Serve(&clang.Server{CacheDir: objects})),
	}
	require.NoError(t, fs.WalkDir(os.DirFS(source), "bpf", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "bpf/tests/") {
			files["var/lib/cilium/"+path] = filepath.Join(source, path)
		}
		return err
	}))
	agent := guest.Image{
		Name:   "quay.io/cilium/cilium",
		Layers: []guest.Layer{guest.LibC, guest.Netfilter, guest.Utilities},
		Files:  files,
		// Without this link the agent is Ready, and yet connections to Services are refused.
		Links: map[string]string{"var/run": "/run"},
	}
	operator := guest.ProgramImage("quay.io/cilium/operator-generic", "cilium-operator-generic",
		filepath.Join(programs, "operator"))
	return []guest.Image{agent, operator}
}

// addOnImages hold the add-ons' real programs.
func addOnImages(t *testing.T) []guest.Image {
	t.Helper()
	traefik, err := traefikProgram(t.Context())
	require.NoError(t, err)
	images := []guest.Image{
		guest.ProgramImage("docker.io/library/traefik", "traefik", traefik),
		guest.ProgramImage("registry.k8s.io/metrics-server/metrics-server", "metrics-server", harness.MetricsServer.Path(t)),
		guest.ProgramImage("ghcr.io/fluxcd/source-controller", "controller", harness.SourceController.Path(t)),
		guest.ProgramImage("ghcr.io/fluxcd/kustomize-controller", "controller", harness.KustomizeController.Path(t)),
	}
	for _, part := range []string{"controller", "webhook", "cainjector", "startupapicheck"} {
		name := "quay.io/jetstack/cert-manager-" + part
		images = append(images, guest.ProgramImage(name, "cert-manager", harness.CertManager.Path(t), part))
	}
	for i := range images {
		images[i].User = unprivileged
	}
	return images
}

// connectorScript answers the probes on port 2000, as cloudflared would once connected. Its second port is one that
// the tunnel's NetworkPolicy must close.
const connectorScript = "httpd -p 8080 -h /www && exec httpd -f -p 2000 -h /www"

// standInImages take the place of programs that are not available as Go modules, or that need the internet.
func standInImages(t *testing.T) []guest.Image {
	t.Helper()
	answer := textFile(t, "ok")
	return []guest.Image{
		guest.ProgramImage("docker.io/traefik/whoami", "whoami", ownProgram(t, harness.Whoami)),
		{
			Name:       "docker.io/cloudflare/cloudflared",
			Entrypoint: []string{"sh", "-c", connectorScript},
			Layers:     []guest.Layer{guest.BusyBox},
			Files:      map[string]string{"www/ready": answer, "www/healthcheck": answer},
		},
		{
			// Flux's chart runs `flux check --pre` before it installs.
			Name:   "ghcr.io/fluxcd/flux-cli",
			User:   unprivileged,
			Layers: []guest.Layer{guest.BusyBox},
			Files:  map[string]string{"usr/local/bin/flux": textFile(t, "#!/bin/sh\n")},
		},
	}
}

func ownProgram(t *testing.T, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(pkg))
	require.NoError(t, harness.Build(t.Context(), pkg, path))
	return path
}

func textFile(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	harness.WriteFiles(t, dir, map[string]string{"file": text})
	return filepath.Join(dir, "file")
}
