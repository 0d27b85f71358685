package kubeadm

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// embedded holds a script for each step under scripts/, and the files that stay on hosts under files/.
//
//go:embed scripts files
var embedded embed.FS

// embeddedText panics for a path that is not embedded, which can only be a mistake in this package.
func embeddedText(path string) string {
	data, err := embedded.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// scriptVars are the shell variables that a step's script gets. Each is a Bash array, most of them of one element.
type scriptVars map[string][]string

// boolVar is a boolean as the scripts take it.
func boolVar(on bool) []string {
	if on {
		return []string{"yes"}
	}
	return []string{""}
}

// file is a file that a step writes on a host. Fingerprints cover the printed form of this struct, so another field
// or another order of fields would restart every control plane.
type file struct {
	path, mode, text string
}

// filesVar is a list of files as write_files in scripts/lib.sh takes it.
func filesVar(files ...file) []string {
	var list []string
	for _, entry := range files {
		list = append(list, entry.path, entry.mode, entry.text)
	}
	return list
}

// assignments renders the variables as Bash.
func (vars scriptVars) assignments() string {
	var text strings.Builder
	for _, name := range sortedKeys(vars) {
		text.WriteString(name + "=(")
		for _, value := range vars[name] {
			text.WriteString(" " + shellescape.Quote(value))
		}
		text.WriteString(" )\n")
	}
	return text.String()
}

// renderScript returns all that a host runs for a step. The step's text becomes a function that the last line calls,
// so a script that arrives only in part does nothing.
func renderScript(step string, vars scriptVars) string {
	var call string
	switch step {
	case "observe", "logs":
		// These change nothing, and the caller needs their output.
		call = "main </dev/null"
	case "receive":
		// This reads the data that follows the script on standard input.
		call = "lock; main; exit"
	default:
		call = "locked " + step
	}
	library := embeddedText("scripts/lib.sh")
	body := embeddedText("scripts/" + step + ".sh")
	return vars.assignments() + library + "main() {\n" + body + "}\n{ " + call + "; }\n"
}

// fingerprint returns a short hash of a text. Hosts keep fingerprints of the settings that they run with, and a node
// whose fingerprint differs is restarted. So the text for the same settings must never change.
func fingerprint(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

func sortedKeys[V any](entries map[string]V) []string {
	return slices.Sorted(maps.Keys(entries))
}
