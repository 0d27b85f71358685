package harness

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// NewCheckout makes a project with the program's source and a prod stack, in a Git repository of its own.
func NewCheckout(t testing.TB, config string) *Project {
	t.Helper()
	p := NewProject(t, "prod", config)
	p.Env = append(p.Env, "PULUMI_CONFIG_PASSPHRASE=", "GIT_CONFIG_GLOBAL="+os.DevNull)
	p.WriteFile(".git/info/exclude", "/tmp/\n/pulumi-home/\n/.pulumi/\n/charts/\n")
	p.Shell(`tar -C "$1" --exclude ./.git --exclude ./bin --exclude ./.pulumi -cf - . | tar -xf -`, Root)
	p.Configure(config)
	p.Shell("git init -q -b main")
	p.Commit()
	return p
}

// Shell runs a script that must succeed in the project, and returns what it printed.
func (p *Project) Shell(script string, args ...string) string {
	p.t.Helper()
	out, err := p.Exec("sh", append([]string{"-ec", script, "sh"}, args...)...)
	require.NoError(p.t, err, out)
	return string(out)
}

// Commit commits every file of a project that [NewCheckout] made.
func (p *Project) Commit() {
	p.t.Helper()
	p.Shell("git add -A && git -c user.name=test -c user.email=test@example.com commit -q -m test")
}
