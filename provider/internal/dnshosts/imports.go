package dnshosts

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The ConfigMaps in kube-system that CoreDNS mounts. AKS and k3s put the second in a folder named custom.
const (
	mainConfigMap   = "coredns"
	customConfigMap = "coredns-custom"
)

// configMapIn names the ConfigMap that is mounted in a folder. CoreDNS takes a relative path from the Corefile's.
var configMapIn = map[string]string{
	".":                   mainConfigMap,
	"/etc/coredns":        mainConfigMap,
	"custom":              customConfigMap,
	"/etc/coredns/custom": customConfigMap,
}

// imports follows the import lines of a Corefile.
type imports struct {
	// files has the data of each ConfigMap, by its name.
	files map[string]map[string]string
	// followed ends a circle of imports.
	followed []string
	// unseen are the imports of files that no known ConfigMap holds.
	unseen []string
}

// findHosts names the place at which a server block uses the hosts plugin, or returns "". body is at the given place,
// and begins after the block's opening line.
func (i *imports) findHosts(corefile, place, body string) string {
	depth := 1
	for line := range strings.Lines(body) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(strings.ReplaceAll(line, "{", " {"))
		switch {
		case depth > 1 || len(words) == 0:
		case words[0] == "hosts":
			return place
		case words[0] == "import" && len(words) > 1:
			if found := i.follow(corefile, strings.Trim(words[1], `"`)); found != "" {
				return found
			}
		}
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		if depth <= 0 {
			break
		}
	}
	return ""
}

// follow is findHosts for what one line imports: a snippet of the Corefile, or the files that match a pattern.
func (i *imports) follow(corefile, pattern string) string {
	if slices.Contains(i.followed, pattern) {
		return ""
	}
	i.followed = append(i.followed, pattern)
	snippet := regexp.MustCompile(`(?m)^[ \t]*\(` + regexp.QuoteMeta(pattern) + `\)[ \t]*\{`)
	if header := snippet.FindStringIndex(corefile); header != nil {
		return i.findHosts(corefile, "the Corefile's snippet "+pattern, corefile[header[1]:])
	}

	configMap, isKnown := configMapIn[path.Dir(pattern)]
	if !isKnown {
		i.unseen = append(i.unseen, pattern)
		return ""
	}
	files := i.files[configMap]
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// CoreDNS does not start with a malformed pattern, whatever the entries are.
		if matches, _ := path.Match(path.Base(pattern), name); !matches {
			continue
		}
		place := name + " in the ConfigMap " + configMap + ", which the Corefile imports,"
		if found := i.findHosts(corefile, place, files[name]); found != "" {
			return found
		}
	}
	return ""
}
