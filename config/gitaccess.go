package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// githubHostKeys are published at https://api.github.com/meta.
const githubHostKeys = "github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBB" +
	"EmKSENjQEezOmxkZMy7opKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=\n" +
	"github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl\n"

// HostKeys returns the known_hosts file for Flux.
func (g GitOps) HostKeys() string {
	return cmp.Or(strings.ReplaceAll(g.KnownHosts, "\r\n", "\n"), githubHostKeys)
}

// CheckAccess reports credentials that do not fit a repository's URL.
func (g GitOps) CheckAccess(repository string) error {
	r := newReport("gitops")
	g.checkAccess(r, repository)
	return r.err()
}

func (g GitOps) checkAccess(r report, repository string) {
	remote, err := url.Parse(repository)
	if err != nil {
		r.at("url").addf("is not a URL; write one such as ssh://git@example.com/team/fleet")
		return
	}
	if remote.Scheme != "ssh" {
		onlyForSSH := "is for SSH, but the repository's URL is " + remote.Scheme + "; remove it or use an SSH URL"
		r.refuseKeys(onlyForSSH, keysSet{
			"deployKey":     g.DeployKey != "",
			"deployKeyFile": g.DeployKeyFile != "",
			"knownHosts":    g.KnownHosts != "",
		})
		if remote.Scheme == "http" && g.Token != "" {
			r.at("token").addf("would cross the network unencrypted; use an https URL")
		}
		return
	}
	if g.Token != "" {
		r.at("token").addf("is for HTTPS, but the repository's URL is SSH; remove it or use an https URL")
	}
	port := cmp.Or(remote.Port(), "22")
	host := knownhosts.Normalize(net.JoinHostPort(remote.Hostname(), port))
	if !isDeferred(g.KnownHosts) && !listsHost(g.HostKeys(), host) {
		r.at("knownHosts").addf(
			"has no key of %s; set it to the output of `ssh-keyscan -p %s %s`, once you have checked that",
			host, port, remote.Hostname())
	}
}

// listsHost tells whether a known_hosts file may have a key of the host. A hashed name or a pattern counts as one.
func listsHost(knownHosts, host string) bool {
	unread := []byte(knownHosts)
	for {
		_, names, _, _, rest, err := ssh.ParseKnownHosts(unread)
		if err != nil {
			return false
		}
		for _, name := range names {
			if name == host || strings.ContainsAny(name, "|*?") {
				return true
			}
		}
		unread = rest
	}
}

// scpForm matches user@host:path.
var scpForm = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)

// gitURL also turns user@host:path, which Flux does not accept, into an ssh URL.
func gitURL(text string) (string, error) {
	text = scpForm.ReplaceAllString(text, "ssh://$1/$2")
	remote, ok := parseURL(text, "https", "http", "ssh")
	if !ok || strings.Trim(remote.Path, "/") == "" {
		return "", errors.New("is not a Git URL; write https://host/path, ssh://git@host/path or git@host:path")
	}
	_, hasPassword := remote.User.Password()
	if hasPassword || remote.User != nil && remote.Scheme != "ssh" {
		return "", errors.New("holds credentials; remove them, and set username and the secret token")
	}
	if remote.RawQuery != "" {
		return "", errors.New("has a query, which Git cannot use; remove it, and set a token as the secret gitops.token")
	}
	if remote.Fragment != "" {
		return "", errors.New("has a part after #, which Git cannot use; remove it, and set gitops.branch or gitops.tag")
	}
	if remote.Scheme == "ssh" && remote.User == nil {
		remote.User = url.User("git")
	}
	return remote.String(), nil
}

// CheckSSHKey returns a private key as Flux needs it, or says what is wrong with it.
// A sealed secret passes as it is.
func CheckSSHKey(text string) (string, error) {
	if Secret(text).Sealed() {
		return text, nil
	}
	text = cleanText(text) + "\n"
	_, err := ssh.ParsePrivateKey([]byte(text))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return "", errors.New(
			"has a passphrase, which nobody is there to type; make a key with `ssh-keygen -t ed25519 -N ''`")
	}
	if err != nil {
		return "", errors.New("is not an SSH private key; give the file without .pub")
	}
	return text, nil
}

// CheckAgeKey returns an age key file as Flux needs it, or says what is wrong with it.
// A sealed secret passes as it is.
func CheckAgeKey(text string) (string, error) {
	if Secret(text).Sealed() {
		return text, nil
	}
	if !strings.Contains(text, "AGE-SECRET-KEY-") {
		return "", errors.New(
			"is not an age private key; give the file that age-keygen writes, with its AGE-SECRET-KEY line")
	}
	return cleanText(text) + "\n", nil
}

// CheckPGPKey returns a PGP key as Flux needs it, or says what is wrong with it.
// A sealed secret passes as it is.
func CheckPGPKey(text string) (string, error) {
	if Secret(text).Sealed() {
		return text, nil
	}
	if !strings.Contains(text, "BEGIN PGP PRIVATE KEY BLOCK") {
		return "", errors.New("is not a PGP private key; give the output of `gpg --export-secret-keys --armor`")
	}
	return cleanText(text) + "\n", nil
}

// cleanText removes surrounding space, and the byte order mark and carriage returns that editors on Windows add.
func cleanText(text string) string {
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.TrimSpace(text)
}
