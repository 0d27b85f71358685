//go:build vm

package kind

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

const (
	nodeImage = "slipway.test/node:v" + guest.Kubernetes
	// stepTimeout bounds each step that runs under emulation.
	stepTimeout = 20 * time.Minute
)

//go:embed docker.sh
var dockerScript string

// docker is a daemon in a guest, and a client for it on this machine.
type docker struct {
	guest  *guest.Guest
	client string
	// env makes that client the `docker` of a program, whatever the user's own settings.
	env []string
}

// startDocker boots a guest whose Docker holds the node image.
func startDocker(t *testing.T, network *guest.Network) *docker {
	t.Helper()
	dir := network.UseDisk("docker", dockerScript, "IMAGE="+nodeImage,
		"KIND="+kindModule(t), "KUBERNETES="+harness.Sandbox.Kubernetes, "VERSION="+guest.Kubernetes)
	port := harness.FreePort(t)
	daemon := &docker{guest: network.Boot("docker"), client: filepath.Join(dir, "docker"), env: []string{
		"PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"DOCKER_HOST=tcp://" + harness.Loopback(port),
		"DOCKER_CONFIG=" + t.TempDir(),
		"DOCKER_CONTEXT=", "DOCKER_TLS=", "DOCKER_TLS_VERIFY=",
		// kind passes these to its nodes.
		"HTTP_PROXY=", "HTTPS_PROXY=", "http_proxy=", "https_proxy=",
	}}
	daemon.guest.Run(t, `tar --extract --file=/srv/docker.tar --directory=/
groupadd --users `+network.User+` docker
systemctl start docker`)
	require.NoError(t, daemon.guest.Forward(port, "unix", "/run/docker.sock"))
	return daemon
}

// kindModule is the folder of the kind release that Slipway is built with.
func kindModule(t *testing.T) string {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kind").Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(dir))
}

func (d *docker) try(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, d.client, args...)
	cmd.Env = append(os.Environ(), d.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("docker %s: %w: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func (d *docker) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := d.try(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// forward waits for a container to publish a port on the guest's loopback, and offers the same port on this
// machine's, where a local Docker would have put it.
func (d *docker) forward(ctx context.Context, container string, port int) error {
	var published netip.AddrPort
	err := wait.For(ctx, fmt.Sprintf("port %d of %s", port, container), stepTimeout, func(ctx context.Context) error {
		out, err := d.try(ctx, "port", container, fmt.Sprint(port))
		if err != nil {
			time.Sleep(5 * time.Second) // Each question slows the node's emulated boot.
			return err
		}
		published, err = netip.ParseAddrPort(out)
		return err
	})
	if err != nil {
		return err
	}
	if !published.Addr().IsLoopback() {
		return fmt.Errorf("port %d of %s is open to the network, at %s", port, container, published)
	}
	return d.guest.Forward(int(published.Port()), "tcp", published.String())
}
