package preflight

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/project"
)

const (
	passphraseVariable = "PULUMI_CONFIG_PASSPHRASE"
	passphraseFile     = "PULUMI_CONFIG_PASSPHRASE_FILE"
)

// passphrase is the one that Pulumi would use.
type passphrase struct {
	text string
	// source names the variable that gives it. It is empty if none does.
	source string
}

// readPassphrase does as Pulumi: the variable wins even if it is empty, and the file's text is trimmed.
func readPassphrase() passphrase {
	if text, isSet := os.LookupEnv(passphraseVariable); isSet {
		return passphrase{text: text, source: passphraseVariable}
	}
	data, err := os.ReadFile(os.Getenv(passphraseFile))
	if err != nil {
		// Pulumi reports a file that cannot be read.
		return passphrase{}
	}
	return passphrase{text: strings.TrimSpace(string(data)), source: passphraseFile}
}

// Weakness says why a stack's passphrase protects nothing. It is empty if the passphrase will do.
type Weakness string

// WeakPassphrase allows the public passphrase to a throwaway cluster, as the stacks dev and sandbox have it. known may
// be empty. It finds nothing if the stack file cannot be read.
func WeakPassphrase(stack *project.Stack, known Result) Weakness {
	given := readPassphrase()
	isEmpty := strings.TrimSpace(given.text) == ""
	if stack.IsLocal() || given.source == "" || (!isEmpty && given.text != config.PublicPassphrase) {
		return ""
	}
	file, err := stack.ReadFile()
	if err != nil || !needsPassphrase(stack, file) {
		return ""
	}
	if isEmpty {
		return Weakness("the passphrase from " + given.source + " is empty")
	}
	if known.Settings == nil && known.Plan == nil {
		// If the file has no valid settings, the stack is not known to be a throwaway.
		known.Settings, _ = file.Stack()
	}
	if checkPassphrase(known, given.text) == nil {
		return ""
	}
	return Weakness("the passphrase from " + given.source + " is the public passphrase")
}

// Refusal keeps a new stack from being made. It is nil if there is no weakness.
func (w Weakness) Refusal() error {
	if w == "" {
		return nil
	}
	return errors.New(string(w) + ", so anyone who gets the state could read the cluster's credentials; " +
		"set a passphrase of your own. In CI, a secret that is missing arrives as an empty value")
}

// Warning is for a stack that exists.
func (w Weakness) Warning(stack string) string {
	return fmt.Sprintf("%s, so anyone who gets the state of this stack can read its secrets. To change it, run "+
		"`pulumi stack change-secrets-provider passphrase --stack %s`, type a new one, and commit the stack file.", w, stack)
}
