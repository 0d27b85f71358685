package kubeadm

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checksumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// runDownload runs the download step's own script on this machine, with a folder in place of the host's.
func runDownload(t *testing.T, folder, url, checksum string) (string, error) {
	vars := scriptVars{"downloads": {folder}, "urls": {url}, "sums": {checksum}}
	// The variables follow the library here, so that they replace its folder.
	script := embeddedText("scripts/lib.sh") + vars.assignments() + embeddedText("scripts/download.sh")
	bash := exec.CommandContext(t.Context(), "bash", "-s")
	bash.Env = []string{}
	bash.Stdin = strings.NewReader(script)
	output, err := bash.CombinedOutput()
	return string(output), err
}

func TestADownloadWithAnotherChecksumIsNotKept(t *testing.T) {
	// Each file of this mirror holds its own path.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path)
	}))
	defer mirror.Close()
	folder := t.TempDir()
	expected := checksumOf("/kubelet")

	output, err := runDownload(t, folder, mirror.URL+"/tampered", expected)
	require.Error(t, err)
	assert.Contains(t, output, "/tampered has the SHA-256 "+checksumOf("/tampered")+", not "+expected)
	kept, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, kept)

	output, err = runDownload(t, folder, mirror.URL+"/kubelet", expected)
	require.NoError(t, err, output)
	assert.FileExists(t, filepath.Join(folder, expected))
}
