package keys

import (
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/plan/edit"
)

const (
	unreadManifests = "Slipway does not read the manifests that Flux applies."
	unknownKey      = "Slipway does not know whether the repository accepts this key."
)

var (
	// movesSource is for the keys that say where in Git the manifests are.
	movesSource = all(
		data(changed, "Flux follows another place in Git, and deletes what it applied before and does not find there.").
			when(prunes).inResources(),
		notJudged(changed, unreadManifests).when(not(prunes)),
	).when(followsURL)

	readsRepository = all(
		outage(unset, "Flux gets a new key, and cannot read the repository until you add that to it.").
			when(generatesDeployKey),
		notJudged(set|replaced, unknownKey),
	)

	decrypts = all(
		outage(unset, "Flux cannot decrypt the files that need this key, and stops applying their folder.").
			when(dropsSOPSKey),
		notJudged(replaced, "Slipway does not know whether this key decrypts the files in Git."),
	)

	losesSecretValue = outage(removed, "What reads this from the Secret fails.").when(not(movesSecretValue))
)

var gitOpsKeys = table{
	"enabled": all(
		notJudged(turnedOn, unreadManifests),
		outage(turnedOff, "Flux is removed, so nothing in Git is applied any more. The workloads stay."),
	),
	"url":    movesSource.when(not(keepsRepository)),
	"branch": movesSource,
	"semver": movesSource,
	"path":   movesSource,
	// A later release is like a new commit on a branch.
	"tag":   all(movesSource.when(not(isLaterTag)), notJudged(changed, unreadManifests).when(isLaterTag)),
	"prune": data(turnedOn, "Flux deletes the objects that leave Git.").when(followsURL),
	"variables": all(
		data(removed, "The variable becomes empty. Flux deletes the objects whose names change by that.").when(prunes),
		outage(removed, "The variable becomes empty in the manifests that use it."),
		notJudged(replaced, "Slipway does not know what the manifests in Git do with this variable."),
		notJudged(changed, "Slipway does not judge what the variable changes in cluster.cilium.helmRelease.").
			when(hasCiliumRelease).whileOff(),
	),
	"kustomizationPath": all(
		outage(set|unset, "Flux is removed, and installed in another way.").inResources(),
		notJudged(changed, "Slipway does not read the folder."),
	),
	"interval": protection(raised, "Flux takes more than a day to apply a commit, or to undo a change made by hand.").
		when(syncsRarely),
	"wait":    harmless,
	"timeout": harmless,

	"deployKey":     readsRepository,
	"deployKeyFile": readsRepository,
	"knownHosts": all(
		exposure(replaced, "Flux trusts the server that shows a new key.").when(addsHostKey),
		notJudged(set, "These take the place of the built-in keys, and Slipway does not ask the server for its own."),
	).when(keepsURL),
	"username": harmless,
	"token":    outage(unset, "Flux cannot read a private repository without it.").when(not(usesSSH)),

	"sops.ageKey":     decrypts,
	"sops.ageKeyFile": decrypts,
	"sops.pgpKey":     decrypts,
	"sops.pgpKeyFile": decrypts,

	"secrets":            outage(removed, "The Secret is deleted, so what reads it fails."),
	"secrets.NAME.data":  losesSecretValue,
	"secrets.NAME.files": losesSecretValue,
}.under("gitops")

func prunes(c change) bool { return c.after.GitOps.Prunes() || c.after.GitOps.KustomizationPath != "" }

func syncsRarely(c change) bool { return c.after.GitOps.Interval > 24*time.Hour }

func hasCiliumRelease(c change) bool {
	return c.after.Cluster.Cilium != nil && c.after.Cluster.Cilium.HelmRelease != ""
}

// followsURL tells that the stack file, and not a folder, says what Flux follows before and after the edit.
func followsURL(c change) bool { return c.before.GitOps.URL != "" && c.after.GitOps.URL != "" }

func keepsURL(c change) bool { return c.before.GitOps.URL == c.after.GitOps.URL }
func usesSSH(c change) bool  { return strings.HasPrefix(c.after.GitOps.URL, "ssh://") }

func keepsRepository(c change) bool { return edit.IsSameRepository(c.oldText(), c.newText()) }

func isLaterTag(c change) bool {
	before, after, ok := parseVersions(c.oldText(), c.newText())
	return ok && after.GreaterThan(before)
}

func generatesDeployKey(c change) bool {
	after := c.after.GitOps
	mayUseSSH := usesSSH(c) || after.KustomizationPath != ""
	return mayUseSSH && after.DeployKey == "" && after.DeployKeyFile == ""
}

func addsHostKey(c change) bool {
	return len(without(strings.Fields(c.newText()), strings.Fields(c.oldText()))) > 0
}

// dropsSOPSKey is false for a key that moves between the stack file and a file of its own.
func dropsSOPSKey(c change) bool {
	after := c.after.GitOps.SOPS
	if strings.HasPrefix(c.pattern, "gitops.sops.age") {
		return after.AgeKey == "" && after.AgeKeyFile == ""
	}
	return after.PGPKey == "" && after.PGPKeyFile == ""
}

func movesSecretValue(c change) bool {
	secret := c.after.GitOps.Secrets[c.names["secrets"]]
	_, isInData := secret.Data[c.entry]
	_, isInFiles := secret.Files[c.entry]
	return isInData || isInFiles
}
