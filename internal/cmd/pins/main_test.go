package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config/downloads"
)

// site holds the publishers' files by host and path. Their addresses and formats are spelt out here, as they are
// published, and not taken from the code under test.
type site struct {
	pages    map[string]string
	statuses map[string]int
	// lines is what a listing must hold for each release, by its short name and version.
	lines map[string]string
}

func sumOf(file string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(file))) }

// line adds a file to what a listing must hold, and returns the line that its publisher lists.
func (s site) line(release, folder, name string) string {
	s.lines[release] += sumOf(folder+name) + "  " + folder + name + "\n"
	return sumOf(folder+name) + "  " + name + "\n"
}

func (s site) publish(name, version string) {
	release := name + " " + version
	gitHub := func(repository string) string {
		return "github.com/" + repository + "/releases/download/v" + version + "/"
	}
	var both string
	for _, arch := range []string{"amd64", "arm64"} {
		switch name {
		case "kubernetes":
			folder := "dl.k8s.io/release/v" + version + "/bin/linux/" + arch + "/"
			for _, file := range []string{"kubeadm", "kubelet"} {
				s.pages[folder+file+".sha256"] = s.line(release, folder, file)[:64]
			}
		case "containerd":
			folder, file := gitHub("containerd/containerd"), "containerd-"+version+"-linux-"+arch+".tar.gz"
			s.pages[folder+file+".sha256sum"] = s.line(release, folder, file)
		case "cni":
			folder, file := gitHub("containernetworking/plugins"), "cni-plugins-linux-"+arch+"-v"+version+".tgz"
			s.pages[folder+file+".sha256"] = s.line(release, folder, file)
		case "etcd":
			folder := gitHub("etcd-io/etcd")
			both += s.line(release, folder, "etcd-v"+version+"-linux-"+arch+".tar.gz")
			s.pages[folder+"SHA256SUMS"] = sumOf("other") + "  etcd-v" + version + "-darwin-amd64.zip\n" + both
		case "runc":
			folder := gitHub("opencontainers/runc")
			both += s.line(release, folder, "runc."+arch)
			s.pages[folder+"runc.sha256sum"] = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n" + both +
				sumOf("other") + "  runc.armel\n-----BEGIN PGP SIGNATURE-----\n\niQ==\n-----END PGP SIGNATURE-----\n"
		}
	}
}

func (s site) list(repository string, tags ...string) {
	entries := []string{`{"tag_name": "v1.35.99", "draft": true, "prerelease": false}`}
	for _, tag := range tags {
		isPrerelease := strings.Contains(tag, "-")
		entries = append(entries, fmt.Sprintf(`{"tag_name": %q, "draft": false, "prerelease": %t}`, tag, isPrerelease))
	}
	s.pages["api.github.com/repos/"+repository+"/releases"] = "[" + strings.Join(entries, ",") + "]"
}

func (s site) listing(releases ...string) string {
	text := "# A credit.\n"
	for _, release := range releases {
		text += s.lines[release]
	}
	return text
}

var (
	before = []string{"kubernetes 1.35.9", "containerd 2.3.4", "cni 1.9.1", "etcd 3.6.14", "runc 1.4.3"}
	after  = []string{
		"kubernetes 1.35.9", "kubernetes 1.35.10", "kubernetes 1.37.0", "containerd 2.3.4", "containerd 2.3.7",
		"cni 1.9.1", "cni 1.9.2", "etcd 3.6.14", "etcd 3.6.15", "runc 1.4.3", "runc 1.4.4",
	}
)

func newSite() site {
	s := site{pages: map[string]string{}, statuses: map[string]int{}, lines: map[string]string{}}
	unwanted := []string{"kubernetes 1.35.8", "kubernetes 1.35.99", "kubernetes 1.99.0", "containerd 2.4.0", "runc 1.5.0"}
	for _, release := range append(unwanted, after...) {
		name, version, _ := strings.Cut(release, " ")
		s.publish(name, version)
	}
	s.list("kubernetes/kubernetes", "v1.99.0", "v1.37.1-rc.0", "v1.37.0", "v1.35.11", "v1.35.10", "v1.35.9", "v1.35.8")
	s.list("containerd/containerd", "api/v1.11.0", "v2.4.0", "v2.3.7", "v2.3.4")
	s.list("containernetworking/plugins", "v1.9.2", "v1.9.1")
	s.list("etcd-io/etcd", "v3.6.15", "v3.6.14")
	s.list("opencontainers/runc", "v1.5.0", "v1.4.4", "v1.4.3")
	return s
}

// refresh returns the listing afterwards, and what the command said.
func (s site) refresh(t *testing.T, listing string) (string, string, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address := strings.TrimPrefix(r.URL.Path, "/")
		hasToken := r.Header.Get("Authorization") == "Bearer planted"
		assert.Equal(t, strings.HasPrefix(address, "api.github.com/"), hasToken, "only the API gets the token: %s", address)
		page, found := s.pages[address]
		switch {
		case s.statuses[address] != 0:
			w.WriteHeader(s.statuses[address])
		case found:
			fmt.Fprint(w, page)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "checksums.txt")
	require.NoError(t, os.WriteFile(file, []byte(listing), 0o600))
	var out strings.Builder
	err := refresh(t.Context(), publishers{base: server.URL + "/", token: "planted"}, file, &out)
	written, readErr := os.ReadFile(file)
	require.NoError(t, readErr)
	return string(written), out.String(), err
}

func TestNewPatchesArePinned(t *testing.T) {
	s := newSite()
	listing, said, err := s.refresh(t, s.listing(before...))
	require.NoError(t, err)
	assert.Equal(t, s.listing(after...), listing)
	assert.Len(t, downloads.ParseChecksums(listing).Releases(downloads.Kubernetes), 3)
	assert.Contains(t, said, "Pinned containerd/containerd 2.3.7.\n")
	assert.Contains(t, said, "Left out kubernetes/kubernetes 1.35.11: ")

	again, said, err := s.refresh(t, listing)
	require.NoError(t, err)
	assert.Equal(t, listing, again)
	assert.NotContains(t, said, "Pinned")
}

func TestAReleaseThatLacksOneFileIsLeftOutWhole(t *testing.T) {
	s := newSite()
	delete(s.pages, "dl.k8s.io/release/v1.37.0/bin/linux/arm64/kubelet.sha256")
	listing, said, err := s.refresh(t, s.listing(before...))
	require.NoError(t, err)
	assert.NotContains(t, listing, "v1.37.0")
	assert.Contains(t, said, "Left out kubernetes/kubernetes 1.37.0: ")
}

func TestAFailureChangesNothing(t *testing.T) {
	const (
		pinned = "dl.k8s.io/release/v1.35.9/bin/linux/arm64/kubelet.sha256"
		fresh  = "github.com/opencontainers/runc/releases/download/v1.4.4/runc.sha256sum"
		list   = "api.github.com/repos/opencontainers/runc/releases"
	)
	for _, c := range []struct {
		address, page string
		status        int
		want          string
	}{
		{address: pinned, page: sumOf("other"), want: "but its publisher lists " + sumOf("other")},
		{address: pinned, status: http.StatusNotFound, want: "it is not published"},
		{address: fresh, page: "<html>Sign in</html>", want: "holds no checksum of runc.amd64"},
		{address: fresh, page: sumOf("other"), want: "holds no checksum of runc.amd64"},
		{address: fresh, page: sumOf("other")[:63] + "  runc.amd64\n", want: "holds no checksum of runc.amd64"},
		{address: fresh, status: http.StatusBadGateway, want: "answered 502"},
		{address: list, status: http.StatusForbidden, want: "set GITHUB_TOKEN"},
		{address: list, page: `{"message": "Moved"}`, want: "is not a list of releases"},
		{address: list, page: "[]", want: "lists no release"},
	} {
		s := newSite()
		s.pages[c.address], s.statuses[c.address] = c.page, c.status
		listing, _, err := s.refresh(t, s.listing(before...))
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, s.listing(before...), listing, c.want)
	}
}
