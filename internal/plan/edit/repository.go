package edit

import (
	"net/url"
	"strings"
)

// IsSameRepository tells whether two URLs lead to one Git repository, by whatever protocol, user and port.
func IsSameRepository(address, other string) bool {
	repository := repositoryOf(address)
	return repository != "" && repository == repositoryOf(other)
}

// repositoryOf returns "" for a text that is no URL.
func repositoryOf(address string) string {
	remote, err := url.Parse(strings.ToLower(address))
	if err != nil || remote.Host == "" {
		return ""
	}
	// The big hosts offer SSH on port 443 under a name of its own.
	host := strings.TrimPrefix(strings.TrimPrefix(remote.Hostname(), "altssh."), "ssh.")
	path := strings.TrimSuffix(strings.Trim(remote.Path, "/"), ".git")
	return strings.TrimPrefix(host, "www.") + "/" + path
}
