package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// githubHostKeys are published at https://api.github.com/meta.
const githubHostKeys = `github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBEmKSENjQEezOmxkZMy7opKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=
github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl
`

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
	u, err := url.Parse(repository)
	if err != nil {
		r.at("url").addf("is not a URL; write one such as ssh://git@example.com/team/fleet")
		return
	}
	if u.Scheme != "ssh" {
		for key, set := range map[string]bool{"deployKey": g.DeployKey != "", "deployKeyFile": g.DeployKeyFile != "", "knownHosts": g.KnownHosts != ""} {
			if set {
				r.at(key).addf("is for SSH, but the repository's URL is %s; remove it or use an SSH URL", u.Scheme)
			}
		}
		if u.Scheme == "http" && g.Token != "" {
			r.at("token").addf("would cross the network unencrypted; use an https URL")
		}
		return
	}
	if g.Token != "" {
		r.at("token").addf("is for HTTPS, but the repository's URL is SSH; remove it or use an https URL")
	}
	if isDeferred(g.KnownHosts) {
		return
	}
	port := cmp.Or(u.Port(), "22")
	if host := knownhosts.Normalize(net.JoinHostPort(u.Hostname(), port)); !listsHost(g.HostKeys(), host) {
		r.at("knownHosts").addf("has no key of %s; set it to the output of `ssh-keyscan -p %s %s`, once you have checked that", host, port, u.Hostname())
	}
}

// listsHost gives hashed names and patterns the benefit of the doubt.
func listsHost(knownHosts, host string) bool {
	for rest := []byte(knownHosts); ; {
		_, hosts, _, _, next, err := ssh.ParseKnownHosts(rest)
		if err != nil {
			return false
		}
		if slices.ContainsFunc(hosts, func(h string) bool { return h == host || strings.ContainsAny(h, "|*?") }) {
			return true
		}
		rest = next
	}
}

var scpForm = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)

// gitURL turns the scp form, which Flux does not take, into an ssh URL.
func gitURL(text string) (string, error) {
	text = scpForm.ReplaceAllString(text, "ssh://$1/$2")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") == "" || !slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) {
		return "", errors.New("is not a Git URL; write https://host/path, ssh://git@host/path or git@host:path")
	}
	if _, hasPassword := u.User.Password(); hasPassword || u.User != nil && u.Scheme != "ssh" {
		return "", errors.New("holds credentials; remove them, and set username and the secret token")
	}
	if u.Scheme == "ssh" && u.User == nil {
		u.User = url.User("git")
	}
	return u.String(), nil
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
		return "", errors.New("has a passphrase, which nobody is there to type; make a key with `ssh-keygen -t ed25519 -N ''`")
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
		return "", errors.New("is not an age private key; give the file that age-keygen writes, with its AGE-SECRET-KEY line")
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

// cleanText undoes what editors on Windows add to a key file.
func cleanText(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"))
}
