package keys

import (
	"net/url"
	"strings"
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
	),
	"kustomizationPath": all(
		outage(set|unset, "Flux is removed, and installed in another way.").inResources(),
		notJudged(changed, "Slipway does not read the folder."),
	),
	"interval": harmless,
	"wait":     harmless,
	"timeout":  harmless,

	"deployKey":     readsRepository,
	"deployKeyFile": readsRepository,
	"knownHosts":    exposure(replaced, "Flux trusts the server that shows a new key.").when(keepsURL, addsHostKey),
	"username":      harmless,
	"token":         outage(unset, "Flux cannot read a private repository without it.").when(not(usesSSH)),

	"sops.ageKey":     decrypts,
	"sops.ageKeyFile": decrypts,
	"sops.pgpKey":     decrypts,
	"sops.pgpKeyFile": decrypts,

	"secrets":            outage(removed, "The Secret is deleted, so what reads it fails."),
	"secrets.NAME.data":  losesSecretValue,
	"secrets.NAME.files": losesSecretValue,
}.under("gitops")

func prunes(c change) bool { return c.after.GitOps.Prunes() || c.after.GitOps.KustomizationPath != "" }

// followsURL tells that the stack file, and not a folder, says what Flux follows before and after the edit.
func followsURL(c change) bool { return c.before.GitOps.URL != "" && c.after.GitOps.URL != "" }

func keepsURL(c change) bool { return c.before.GitOps.URL == c.after.GitOps.URL }
func usesSSH(c change) bool  { return strings.HasPrefix(c.after.GitOps.URL, "ssh://") }

func keepsRepository(c change) bool { return repositoryOf(c.oldText()) == repositoryOf(c.newText()) }

// repositoryOf names a repository without the protocol, user and port by which it is reached.
func repositoryOf(address string) string {
	remote, err := url.Parse(strings.ToLower(address))
	if err != nil {
		return address
	}
	// The big hosts offer SSH on port 443 under a name of its own.
	host := strings.TrimPrefix(strings.TrimPrefix(remote.Hostname(), "altssh."), "ssh.")
	path := strings.TrimSuffix(strings.Trim(remote.Path, "/"), ".git")
	return strings.TrimPrefix(host, "www.") + "/" + path
}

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
