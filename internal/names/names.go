// Package names makes the default names of clusters, servers and other things that Pulumi does not name itself.
package names

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// hashLength is what [Hashed] adds to a name: a hyphen and six hex digits.
const hashLength = 7

// The longest names of a cluster, and of the prefix of its servers.
const (
	MaxCluster = 40
	MaxPrefix  = 30
)

// OfStack returns PROJECT-STACK, and adds the component's name unless that is the usual one. A name that had to be
// respelt, or cut to limit, also gets a hash, so that two stacks never share a name.
func OfStack(ctx *pulumi.Context, component, usual string, limit int) string {
	full := ctx.Project() + "-" + ctx.Stack()
	if component != usual {
		full += "-" + component
	}
	return Fit(full, limit)
}

// Fit makes a name of any text, as [OfStack] does.
func Fit(full string, limit int) string {
	name := notInNames.ReplaceAllString(strings.ToLower(full), "-")
	name = strings.Trim(name, "-")
	if name == full && len(name) <= limit {
		return name
	}
	if room := limit - hashLength; len(name) > room {
		name = strings.TrimRight(name[:room], "-")
	}
	return Hashed(name, full)
}

// Hashed appends six hex digits to a name, which change whenever content does.
func Hashed(name, content string) string {
	return fmt.Sprintf("%s-%.3x", name, sha256.Sum256([]byte(content)))
}
