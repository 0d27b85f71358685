package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStateIsNamedOnlyIfSomethingIsLost(t *testing.T) {
	const (
		whole     = `{"checkpoint": {"latest": {"resources": [{"type": "pulumi:pulumi:Stack"}]}}}`
		destroyed = `{"checkpoint": {"latest": {}}}`
		state     = "stacks/p/s.json"
		history   = "history/p/s/s-1.checkpoint.json"
		backup    = "backups/p/s/s.1.json"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a new stack":              {files{}, ""},
		"a whole state":            {files{state: whole, state + ".attrs": `{"user`}, ""},
		"a compressed state":       {files{state + ".gz": "", history: whole}, ""},
		"removed by Pulumi":        {files{state + ".bak": whole, backup: whole}, ""},
		"deleted after a destroy":  {files{history: destroyed}, ""},
		"deleted":                  {files{history: whole}, `(?s)is missing.*cp \S+checkpoint.json`},
		"deleted in its first run": {files{state + ".attrs": "{}", state + ".bak": whole}, `(?s)is missing.*cp \S+bak`},
		"cut with its copy":        {files{state: whole[:20], state + ".bak": "", backup: whole}, `cp \S+s.1.json`},
		"another kind of JSON":     {files{state: "{}", backup: whole}, "is cut short or damaged"},
		"empty, without a copy":    {files{state: ""}, `(?s)is empty.*rm -rf.*Lost state`},
	} {
		t.Run(name, func(t *testing.T) {
			stack := &stateFiles{root: t.TempDir(), project: "p", stack: "s"}
			for name, text := range c.files {
				path := filepath.Join(stack.root, name)
				require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			}
			err := stack.checkIntact()
			if c.want == "" {
				assert.NoError(t, err)
				assert.NoFileExists(t, stack.state()+".attrs")
				return
			}
			require.Error(t, err)
			assert.Regexp(t, c.want, err.Error())
		})
	}
}
