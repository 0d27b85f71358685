package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

var (
	commandBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// promptingCommand matches the commands that ask for confirmation.
	promptingCommand = regexp.MustCompile(`(?m)^(bin/slipway (up|restore|firewall apply)\b[^#\n]*)`)
)

// Runbook runs the commands in a section of docs/runbook.md, with --yes in place of the answer to each question.
func (p *Project) Runbook(section string, fill *strings.Replacer) (Output, error) {
	p.t.Helper()
	page, err := os.ReadFile(filepath.Join(Root, "docs", "runbook.md"))
	require.NoError(p.t, err)
	_, text, _ := strings.Cut(string(page), "\n## "+section+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	script := ""
	for _, block := range commandBlock.FindAllStringSubmatch(text, -1) {
		script += block[1]
	}
	require.NotEmpty(p.t, script, "the runbook has no commands under %q", section)
	script = promptingCommand.ReplaceAllString(script, "$1 --yes ")
	script = strings.ReplaceAll(script, "bin/slipway", p.Binary)
	return p.Exec("bash", "-euc", fill.Replace(script))
}
