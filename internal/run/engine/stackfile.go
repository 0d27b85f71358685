package engine

import (
	"os"
	"path/filepath"
)

// IgnoreStackFile makes each later destroy and refresh do without the stack file. The state has the settings of
// every provider, and says how its secrets are encrypted.
func (s *Stack) IgnoreStackFile() error {
	path := filepath.Join(s.scratch.Path, "Pulumi.empty.yaml")
	if err := os.WriteFile(path, []byte("config: {}\n"), 0o600); err != nil {
		return err
	}
	s.command.configFile = path
	return nil
}
