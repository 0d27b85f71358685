package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// download fetches the programs for the host's architecture. It does not put them to use.
func (h *host) download(ctx context.Context, facts hostFacts, software protocol.Software) error {
	downloads, known := software.Files[facts.arch]
	if !known {
		return fmt.Errorf("host %s: there are no checksums of Kubernetes %s for its architecture, %s; there are for: %s",
			h.name, software.Version, facts.arch, strings.Join(sortedKeys(software.Files), ", "))
	}
	vars := scriptVars{}
	for _, name := range sortedKeys(downloads) {
		vars["urls"] = append(vars["urls"], downloads[name].URL)
		vars["sums"] = append(vars["sums"], downloads[name].SHA256)
	}
	return h.run(ctx, "download", vars)
}

// kubeadmChecksum is also the name under which a host keeps its download of kubeadm.
func kubeadmChecksum(software protocol.Software, arch string) string {
	return software.Files[arch]["kubeadm"].SHA256
}

// install downloads the programs and puts them to use. It restarts containerd and the kubelet.
func (h *host) install(ctx context.Context, facts hostFacts, setup protocol.Setup) error {
	if err := h.download(ctx, facts, setup.Software); err != nil {
		return err
	}
	vars := installVars(setup, facts.arch)
	vars["fingerprint"] = []string{softwareFingerprint(setup, facts.arch)}
	return h.run(ctx, "install", vars)
}

// installVars describes all that the install step puts on a host.
func installVars(setup protocol.Setup, arch string) scriptVars {
	var kubeletFlags []string
	for _, name := range sortedKeys(setup.KubeletArgs) {
		kubeletFlags = append(kubeletFlags, "--"+name+"="+setup.KubeletArgs[name])
	}
	containerdConfig := fmt.Sprintf(embeddedText("files/containerd.toml"), setup.Software.Pause)
	vars := scriptVars{
		// Only control planes download etcd's tools, but the script reads the variable on every node.
		"etcd":  {""},
		"flags": {strings.Join(kubeletFlags, " ")},
		"files": filesVar(
			file{path: "/etc/containerd/config.toml", mode: "644", text: containerdConfig},
			systemdUnit("containerd.service"),
			systemdUnit("kubelet.service"),
		),
	}
	for program, download := range setup.Software.Files[arch] {
		vars[program] = []string{download.SHA256}
	}
	return vars
}

// softwareFingerprint changes whenever a node needs the install step again.
func softwareFingerprint(setup protocol.Setup, arch string) string {
	return fingerprint(fmt.Sprintln(installVars(setup, arch)))
}

// needsOSUpdates reports whether the osUpdates setting has a value that the host has not yet rebooted for.
func (f hostFacts) needsOSUpdates(osUpdates string) bool {
	return osUpdates != "" && f.osUpdates != osUpdates
}

// updateOS updates and reboots a host that needs it, and returns once the host is back. Without upgradePackages, it
// only reboots.
func (h *host) updateOS(ctx context.Context, facts hostFacts, osUpdates string, upgradePackages bool) error {
	if !facts.needsOSUpdates(osUpdates) {
		return nil
	}
	vars := scriptVars{"updates": {osUpdates}, "packages": boolVar(upgradePackages)}
	if err := h.run(ctx, "update-os", vars); err != nil {
		return err
	}
	return h.reboot(ctx, facts.bootID)
}

func (h *host) reboot(ctx context.Context, oldBootID string) error {
	// A reboot often cuts off the step that asks for it, so this error matters only if the host stays up.
	rebootErr := h.run(ctx, "reboot", nil)
	return wait.Patiently(ctx, "host "+h.name+" to reboot", h.dialer.limits.stepTimeout(), func() error {
		conn, err := h.dialer.login(ctx, h.route())
		if err != nil {
			return err
		}
		h.replaceConn(conn)
		facts, err := h.gatherFactsNow(ctx)
		if err != nil {
			return err
		}
		if facts.bootID == oldBootID {
			return errors.Join(errors.New("it has not gone down"), rebootErr)
		}
		return nil
	})
}
