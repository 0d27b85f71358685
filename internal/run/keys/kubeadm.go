package keys

import (
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config/downloads"
)

var (
	reconfigures = all(
		restartsControlPlanes(changed),
		outage(changed, "The API servers restart.").when(hasFewControlPlanes).inResources(),
	)
	unknownFlag = notJudged(changed, "Slipway does not know what this flag does.")

	mapsOtherUsers = all(
		exposure(changed, "Other people's tokens may match your role bindings."),
		outage(changed, "People who log in by OIDC may lose their access."),
	)
	movesOIDCUsers = all(mapsOtherUsers, reconfigures)
)

var kubeadmKeys = table{
	"kubeadm": partOf("cluster.provider"),
	"kubeadm.extraSANs": all(
		outage(removed, "Clients that reach the API by this name refuse its certificate."),
		reconfigures,
	),
	"kubeadm.apiServerArgs":         all(unknownFlag, reconfigures),
	"kubeadm.controllerManagerArgs": all(unknownFlag, reconfigures),
	"kubeadm.schedulerArgs":         all(unknownFlag, reconfigures),
	"kubeadm.kubeletArgs":           all(unknownFlag, drainsNodes(changed)),

	"kubeadm.auditLog.enabled": all(protection(turnedOff, "Nothing records who does what in the cluster."), reconfigures),
	"kubeadm.auditLog.policy": all(
		protection(set|replaced, "With this policy, the audit log records nothing.").when(recordsNothing),
		notJudged(changed, "Slipway does not compare what two policies record.").when(not(recordsNothing)),
		reconfigures,
	),
	"kubeadm.auditLog.days": all(protection(lowered, "Older audit logs are deleted."), reconfigures),

	"kubeadm.oidc": all(
		exposure(set, "This provider's users can log in to the API."),
		outage(unset, "People who log in by OIDC lose their access."),
		reconfigures,
	),
	"kubeadm.oidc.issuerURL":     movesOIDCUsers,
	"kubeadm.oidc.clientID":      movesOIDCUsers,
	"kubeadm.oidc.usernameClaim": movesOIDCUsers,
	"kubeadm.oidc.groupsClaim":   movesOIDCUsers,
	"kubeadm.oidc.prefix":        movesOIDCUsers,
	"kubeadm.oidc.caCertificate": all(
		notJudged(changed, "Slipway does not ask the provider which CA signed its certificate."),
		reconfigures,
	),

	"kubeadm.approver": outage(turnedOff,
		"Unless you run another approver, logs, exec and metrics stop when the kubelets need new certificates."),
	"kubeadm.containerd": drainsNodes(changed),
	"kubeadm.runc":       drainsNodes(changed),
	"kubeadm.osUpdates":  drainsNodes(set | replaced),

	// Checksums pin what a mirror serves.
	"kubeadm.downloads.mirror": harmless,
	"kubeadm.downloads.checksums": all(
		exposure(added|replaced, "Nodes run another file than the one that its publisher released.").
			when(overridesChecksum),
		notJudged(added|replaced, "Slipway does not know this file, so it cannot confirm the checksum.").
			when(namesUnknownFile),
	),
	"kubeadm.ignorePreflightErrors": protection(added, "A host that fails this check may join the cluster."),

	"kubeadm.maxUnavailable": protection(raised, "Later updates may take all workers out of service at once.").
		when(coversAllWorkers),
	"kubeadm.drainTimeout":    harmless,
	"kubeadm.timeout":         harmless,
	"kubeadm.certificateDays": reconfigures,
	"kubeadm.kubeconfigDays": protection(raised, "The administrator's kubeconfig cannot be revoked, and lasts longer.").
		when(not(toBelow(366))),
}.under("cluster")

// recordsNothing tells that no request reaches a rule of the new policy that records it. The first match decides.
func recordsNothing(c change) bool {
	var policy struct{ Rules []map[string]any }
	if err := yaml.Unmarshal([]byte(c.newText()), &policy); err != nil {
		return false
	}
	for _, rule := range policy.Rules {
		if rule["level"] != "None" {
			return false
		}
		if matchesAll := len(rule) == 1; matchesAll {
			return true
		}
	}
	return len(policy.Rules) > 0
}

func namesUnknownFile(c change) bool { return downloads.Checksum(c.entry) == "" }

func overridesChecksum(c change) bool {
	return !namesUnknownFile(c) && downloads.Checksum(c.entry) != c.newText()
}

func coversAllWorkers(c change) bool {
	workers := c.after.workers()
	return workers > 1 && c.after.Cluster.Kubeadm.MaxUnavailable >= workers
}
