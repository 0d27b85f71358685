package dnshosts

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	begin = "# begin: host entries set by Slipway"
	end   = "# end: host entries set by Slipway"
)

var (
	ownEntries = regexp.MustCompile(`(?s)[ \t]*` + begin + `.*?` + end + `[^\n]*\n`)
	// rootServer opens the server block that answers all names.
	rootServer = regexp.MustCompile(`(?m)^[ \t]*(dns://)?\.(:\d+)?[ \t]*\{[^\n]*\n`)
)

// withHosts returns the Corefile with Slipway's entries replaced by hosts. Every other byte stays.
func withHosts(corefile string, hosts map[string]string, imports *imports) (string, error) {
	corefile = ownEntries.ReplaceAllString(corefile, "")
	if len(hosts) == 0 {
		return corefile, nil
	}
	header := rootServer.FindStringIndex(corefile)
	if header == nil {
		return "", errors.New("the Corefile has no server block for the root zone, such as `.:53 {`; " +
			"add the entries to it yourself")
	}
	if place := imports.findHosts(corefile, "the Corefile", corefile[header[1]:]); place != "" {
		return "", fmt.Errorf("%s already uses the hosts plugin, which CoreDNS allows once; "+
			"add the entries there instead", place)
	}
	var block strings.Builder
	block.WriteString("    " + begin + "\n    hosts {\n")
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		fmt.Fprintf(&block, "        %s %s\n", hosts[name], name)
	}
	block.WriteString("        fallthrough\n    }\n    " + end + "\n")
	return corefile[:header[1]] + block.String() + corefile[header[1]:], nil
}
