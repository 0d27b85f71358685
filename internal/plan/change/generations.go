package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// CheckGenerations refuses an update that replaces the servers of several nodes without raising their generations.
// Only a raised generation makes `slipway up` replace servers in batches, so these would all go at once.
func (s *Set) CheckGenerations() error {
	// A server that was deleted by hand also gets a new ID. But that server is created, and not replaced.
	if !slices.ContainsFunc(s.Changes, s.mayReplaceServer) {
		return nil
	}
	var nodes []string
	for _, c := range s.Changes {
		if c.Resource.Type == protocol.HostType && c.Touches("machine") && !c.Touches("server") {
			nodes = append(nodes, plan.Inputs[protocol.Host](c.Resource).Name)
		}
	}
	if len(nodes) < 2 {
		return nil
	}
	slices.Sort(nodes)
	return fmt.Errorf("the servers of %s would be replaced all at once; raise their generations in the same edit, "+
		"so that they are replaced in turn", strings.Join(nodes, ", "))
}

func (s *Set) mayReplaceServer(c Change) bool {
	if c.Action != Replace {
		return false
	}
	return s.Tables.Row(c.Resource.Type).Server != nil || s.Tables.IsForeign(c.Resource)
}
