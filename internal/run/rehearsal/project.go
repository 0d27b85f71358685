package rehearsal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// writeProject writes a throwaway project into dir, so that the rehearsal's state and config are apart from the
// user's. Both files are JSON, which is YAML too.
func writeProject(dir, projectDir string, stack plan.Stack) error {
	project := map[string]string{
		"name":    stack.Project,
		"runtime": "go",
		// The engine starts its plugins in the folder of `main`. So a relative path, such as that of a chart, leads
		// to the same file as it does in `up`.
		"main": projectDir,
	}
	if err := writeJSON(filepath.Join(dir, "Pulumi.yaml"), project); err != nil {
		return err
	}

	// Each value is written as text, so Pulumi decrypts none of them. The config of providers is left out, as it
	// could lead to a real cluster.
	values := map[string]string{"pulumi:disable-default-providers": `["kubernetes"]`}
	for key, value := range stack.Values {
		namespace, _, _ := strings.Cut(key, ":")
		if key == config.RehearsalKey || namespace == config.Namespace || namespace == stack.Project {
			values[key] = value
		}
	}
	stackFile := map[string]map[string]string{"config": values}
	return writeJSON(filepath.Join(dir, "Pulumi."+stack.Name+".yaml"), stackFile)
}

func writeJSON[T any](path string, content T) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
