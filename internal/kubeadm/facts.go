package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// hostFacts are what scripts/observe.sh finds on a host.
type hostFacts struct {
	arch, machineID, bootID string
	addresses               []string
	// clockSkew is how far the host's clock is from this machine's.
	clockSkew time.Duration

	// clusterID and nodeName say which node of which cluster the host is. They are empty on a blank host.
	clusterID, nodeName string
	// kubeadmStarted means that an init or a join has begun, and kubeletJoined that the kubelet has its credentials.
	kubeadmStarted, kubeletJoined bool
	hasEtcdData                   bool
	hasBackupSchedule             bool

	// An upgrade moves the API server first, then the rest of the control plane, and then the kubelet.
	apiServerVersion, controlPlaneVersion, kubeletVersion string
	// These fingerprints are read from the running processes, so they are empty for a process that has stopped.
	softwareFingerprint, settingsFingerprint string
	// osUpdates is the value of the osUpdates setting that the host last rebooted for.
	osUpdates string
}

// hasClusterState reports whether a cluster has left something on the host.
func (f hostFacts) hasClusterState() bool {
	return f.kubeadmStarted || f.kubeletJoined || f.hasEtcdData
}

// parseFacts reads the name=value lines of scripts/observe.sh.
func parseFacts(output string) hostFacts {
	values := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values[name] = value
	}
	// A time that cannot be read counts as 1970, so the host is refused for its clock.
	hostSeconds, _ := strconv.ParseInt(values["time"], 10, 64)
	goArch := strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64")
	return hostFacts{
		arch:                goArch.Replace(values["arch"]),
		machineID:           values["machineID"],
		bootID:              values["bootID"],
		addresses:           strings.Fields(values["addresses"]),
		clockSkew:           time.Since(time.Unix(hostSeconds, 0)).Abs().Round(time.Second),
		clusterID:           values["ca"],
		nodeName:            values["node"],
		kubeadmStarted:      values["begun"] != "",
		kubeletJoined:       values["joined"] != "",
		hasEtcdData:         values["etcdData"] != "",
		hasBackupSchedule:   values["backups"] != "",
		apiServerVersion:    values["apiVersion"],
		controlPlaneVersion: values["version"],
		kubeletVersion:      values["kubeletVersion"],
		softwareFingerprint: values["software"],
		settingsFingerprint: values["settings"],
		osUpdates:           values["osUpdates"],
	}
}

// gatherFacts first waits for any step that an earlier run has left running on the host.
func (h *host) gatherFacts(ctx context.Context) (hostFacts, error) {
	return h.observe(ctx, scriptVars{"settle": boolVar(true)})
}

// gatherFactsNow does not wait for such a step.
func (h *host) gatherFactsNow(ctx context.Context) (hostFacts, error) {
	return h.observe(ctx, scriptVars{"settle": boolVar(false)})
}

func (h *host) observe(ctx context.Context, vars scriptVars) (hostFacts, error) {
	output, err := h.output(ctx, "observe", vars)
	if err != nil {
		return hostFacts{}, err
	}
	return parseFacts(output), nil
}

// gatherOwnFacts is gatherFacts, but refuses a host that is neither blank nor this node of this cluster.
func (h *host) gatherOwnFacts(ctx context.Context) (hostFacts, error) {
	facts, err := h.gatherFacts(ctx)
	if err != nil {
		return hostFacts{}, err
	}
	if err := h.checkBlankOrOwn(facts); err != nil {
		return hostFacts{}, err
	}
	return facts, nil
}

func (h *host) checkBlankOrOwn(facts hostFacts) error {
	isBlank := facts.clusterID == "" && !facts.hasClusterState()
	if isBlank || h.isThisNode(facts) {
		return nil
	}
	if facts.clusterID == h.dialer.clusterID {
		return fmt.Errorf("host %s is already node %q of this cluster; "+
			"remove that node with one `up`, and add the host again with the next", h.name, facts.nodeName)
	}
	return fmt.Errorf("host %s belongs to a cluster that this stack has no keys for, so it was left alone; "+
		"if the stack's state was lost, get that back, and otherwise reinstall the host", h.name)
}

// isThisNode reports whether the host is marked as the node of its name in this cluster.
func (h *host) isThisNode(facts hostFacts) bool {
	return facts.clusterID == h.dialer.clusterID && facts.nodeName == h.name
}

// maxClockSkew is well within the hour by which certificates are dated back.
const maxClockSkew = 5 * time.Minute

// checkCanBeNode says why a host cannot become a node with this private address.
func (h *host) checkCanBeNode(facts hostFacts, address string) error {
	if facts.clockSkew > maxClockSkew {
		return fmt.Errorf("host %s: its clock is %s off this machine's; set both by NTP", h.name, facts.clockSkew)
	}
	return h.checkHasAddress(facts, address)
}

func (h *host) checkHasAddress(facts hostFacts, address string) error {
	if !slices.Contains(facts.addresses, address) {
		return fmt.Errorf("host %s does not have the address %s; set its privateAddress to one of: %s",
			h.name, address, strings.Join(facts.addresses, ", "))
	}
	return nil
}
