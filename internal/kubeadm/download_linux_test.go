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

// The step's own script runs here, on a temporary folder.
func TestADownloadWithAnotherChecksumIsNotKept(t *testing.T) {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }))
	defer mirror.Close()
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	folder := t.TempDir()
	download := func(path string) (string, error) {
		given := scriptVars{"downloads": {folder}, "urls": {mirror.URL + path}, "sums": {sum("/kubelet")}}
		bash := exec.CommandContext(t.Context(), "bash", "-s")
		bash.Env, bash.Stdin = []string{}, strings.NewReader(embeddedText("scripts/lib.sh")+given.assignments()+embeddedText("scripts/download.sh"))
		out, err := bash.CombinedOutput()
		return string(out), err
	}

	out, err := download("/tampered")
	require.Error(t, err)
	assert.Contains(t, out, "/tampered has the SHA-256 "+sum("/tampered")+", not "+sum("/kubelet"))
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)

	out, err = download("/kubelet")
	require.NoError(t, err, out)
	assert.FileExists(t, filepath.Join(folder, sum("/kubelet")))
}
