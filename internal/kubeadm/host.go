package kubeadm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// PrepareHost gets a host ready without disturbing a node on it. It returns the route, with the host's keys, as soon
// as it has logged in, even with an error.
func (c *Cluster) PrepareHost(ctx context.Context, in protocol.Host, route protocol.Route) (protocol.Route, error) {
	owned, limit := in.Machine != "", c.Patience()
	if owned {
		limit = c.Timeout() // it may still be booting
	}
	c.say("%s: connecting", in.Name)
	h, err := c.connect(ctx, in.Name, route, limit)
	if err != nil {
		return protocol.Route{}, err
	}
	defer h.Close()
	f, err := h.observeOwn(ctx)
	if err != nil {
		return h.Route, err
	}
	if err := h.authorize(ctx, in.AuthorizedKeys, owned); err != nil {
		return h.Route, err
	}
	if in.Software == nil {
		return h.Route, h.updateOS(ctx, f, in.OSUpdates, true)
	}
	if err := h.installUpkeep(ctx, in.Role); err != nil {
		return h.Route, err
	}
	if in.Prepare {
		if err := h.run(ctx, "prepare", values{"owned": yes(owned)}); err != nil {
			return h.Route, err
		}
	}
	return h.Route, h.download(ctx, f, *in.Software)
}

func (h *host) authorize(ctx context.Context, keys []string, owned bool) error {
	if owned {
		own, err := ssh.ParsePrivateKey([]byte(h.cluster.SSHKey))
		if err != nil {
			return err
		}
		keys = append([]string{strings.TrimSpace(string(ssh.MarshalAuthorizedKey(own.PublicKey()))) + " slipway"}, keys...)
	}
	return h.run(ctx, "keys", values{"user": {h.Route.User}, "keys": keys, "owned": yes(owned)})
}

func (h *host) download(ctx context.Context, f facts, software protocol.Software) error {
	files, ok := software.Files[f.arch]
	if !ok {
		return fmt.Errorf("host %s: there are no checksums of Kubernetes %s for its architecture, %s; there are for: %s",
			h.name, software.Version, f.arch, strings.Join(sortedKeys(software.Files), ", "))
	}
	given := values{}
	for _, name := range sortedKeys(files) {
		given["urls"], given["sums"] = append(given["urls"], files[name].URL), append(given["sums"], files[name].SHA256)
	}
	return h.run(ctx, "download", given)
}

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// installation is the values of the install step.
func installation(f facts, setup protocol.Setup) values {
	var flags []string
	for _, name := range sortedKeys(setup.KubeletArgs) {
		flags = append(flags, "--"+name+"="+setup.KubeletArgs[name])
	}
	given := values{"etcd": {""}, "flags": {strings.Join(flags, " ")}, "files": flatten(
		file{"/etc/containerd/config.toml", "644", fmt.Sprintf(text("files/containerd.toml"), setup.Software.Pause)},
		file{"/etc/systemd/system/containerd.service", "644", text("files/containerd.service")},
		file{"/etc/systemd/system/kubelet.service", "644", text("files/kubelet.service")},
	)}
	for name, download := range setup.Software.Files[f.arch] {
		given[name] = []string{download.SHA256}
	}
	given["fingerprint"] = []string{fingerprint(given)}
	return given
}

func (f facts) runs(setup protocol.Setup) bool {
	return f.software == installation(f, setup)["fingerprint"][0]
}

func (h *host) install(ctx context.Context, f facts, setup protocol.Setup) error {
	if err := h.download(ctx, f, setup.Software); err != nil {
		return err
	}
	return h.run(ctx, "install", installation(f, setup))
}

func (f facts) lacksUpdates(wanted string) bool { return wanted != "" && f.osUpdates != wanted }

// updateOS returns once the host has booted again.
func (h *host) updateOS(ctx context.Context, f facts, wanted string, packages bool) error {
	if !f.lacksUpdates(wanted) {
		return nil
	}
	if err := h.run(ctx, "update-os", values{"updates": {wanted}, "packages": yes(packages)}); err != nil {
		return err
	}
	asked := h.run(ctx, "reboot", nil) // it may well be cut off
	err := wait.Patiently(ctx, "host "+h.name+" to reboot", h.cluster.Timeout(), func() error {
		conn, err := sshclient.Connect(ctx, h.cluster.env.Dial, h.Route, h.cluster.SSHKey)
		if err != nil {
			return err
		}
		h.Close()
		h.Conn = conn
		now, err := h.look(ctx, false)
		if err == nil && now.bootID == f.bootID {
			return errors.Join(errors.New("it has not gone down"), asked)
		}
		return err
	})
	return err
}

// wipe resets a host, if it is this node of this cluster.
func (h *host) wipe(ctx context.Context) error {
	f, err := h.observe(ctx)
	if err != nil || !h.ours(f) {
		return err
	}
	return h.run(ctx, "reset", nil)
}

// ReleaseHost lets go of a host, and resets one that the stack does not own. A dead host does not stop it.
func (c *Cluster) ReleaseHost(ctx context.Context, in protocol.Host, route protocol.Route) error {
	if in.Software == nil {
		return nil
	}
	// A run that was killed may have joined a node that the state has never heard of. In a destroy there is no roster.
	if roster, err := c.roster(ctx, c.quick); err == nil && !roster.wants(in.Name, in.Server) {
		err := c.RemoveNode(ctx, in.Member, route)
		if _, destroyed := c.roster(ctx, c.quick); err != nil && !apierrors.IsNotFound(destroyed) {
			return err
		}
	}
	if in.Machine != "" {
		return nil
	}
	h, err := c.connect(ctx, in.Name, route, c.Patience())
	if err == nil {
		defer h.Close()
		if err = h.wipe(ctx); err == nil {
			err = h.authorize(ctx, nil, false)
		}
	}
	if err != nil {
		c.warn("%s was not reset, and may still hold the cluster's keys and data. Reinstall it before any other use: %v", in.Name, err)
	}
	return ctx.Err()
}
