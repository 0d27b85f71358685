package report

import (
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// foldedChanges returns the changes without what the edited keys already say. Fields stay only where no key explains
// them, and Slipway's inner resources only where they were not judged.
func (r *Report) foldedChanges() []change.Change {
	fields := map[string][]change.Field{}
	for _, c := range r.set.Unexplained() {
		fields[c.URN] = c.Fields
	}
	isUnjudged := map[string]bool{}
	for _, unjudged := range r.NotJudged {
		for _, c := range unjudged.Changes {
			isUnjudged[c.URN] = true
			fields[c.URN] = c.Fields
		}
	}
	var folded []change.Change
	for _, c := range r.Changes {
		if isInner(c) && !isUnjudged[c.URN] {
			continue
		}
		if c.Object == "" {
			c.Fields = withoutChecksums(fields[c.URN])
		}
		folded = append(folded, c)
	}
	return folded
}

// isInner finds the resources that only follow a server or an add-on. A Node is shown where it joins or leaves.
func isInner(c change.Change) bool {
	switch c.Resource.Type {
	case protocol.HostType:
		return true
	case protocol.NodeType, protocol.BootstrapType:
		return c.Action == change.Update
	}
	return risk.IsBookkeeping(c.Resource)
}

// withoutChecksums keeps only the fact that a checksum changes, as its digits tell a reader nothing.
func withoutChecksums(fields []change.Field) []change.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		path := strings.ToLower(field.Path.String())
		text, _ := field.After.(string)
		if strings.Contains(path, "checksum") || strings.HasSuffix(path, "sha256") || strings.Contains(text, "checksum") {
			fields[i] = change.Field{Path: field.Path}
		}
	}
	return fields
}
