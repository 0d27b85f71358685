package harness

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// State lists the stack's resources as an export has them.
func (p *Project) State() []apitype.ResourceV3 {
	p.t.Helper()
	var export struct{ Deployment apitype.DeploymentV3 }
	require.NoError(p.t, json.Unmarshal([]byte(p.Pulumi("stack", "export")), &export))
	return export.Deployment.Resources
}

// AssertNoLeak checks that no secret, as it is or in base64, is in what the commands printed, in an export of
// the state, or in any file of the project: checkpoints, Pulumi's logs and temporary files.
func (p *Project) AssertNoLeak(secrets ...string) {
	p.t.Helper()
	places := map[string][]byte{
		"the commands' output": []byte(p.Transcript.String()),
		"the export":           []byte(p.Pulumi("stack", "export")),
	}
	require.NoError(p.t, filepath.WalkDir(p.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if zipped, zipErr := gzip.NewReader(bytes.NewReader(data)); zipErr == nil {
			data, _ = io.ReadAll(zipped) // a log that was cut short still counts
		}
		places[path] = data
		return err
	}))
	for place, data := range places {
		for _, secret := range secrets {
			for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
				assert.False(p.t, bytes.Contains(data, []byte(form)), "a planted secret is in %s", place)
			}
		}
	}
}
