package machines

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// generationLabel shows a server's generation at UpCloud.
const generationLabel = "generation"

// Generation returns the number that is raised to replace a server. It starts at 1, and grows with both the server's
// own generation and its pool's.
func (m *Machines) Generation(server string) int {
	generation := cmp.Or(m.Settings.Generations[server], 1)
	for name, pool := range m.Settings.Pools {
		if pool.Generation > 1 && slices.Contains(pool.NodeNames(name), server) {
			generation += pool.Generation - 1
		}
	}
	return generation
}

// replacedByGeneration uses a trigger, since UpCloud's plugin reports only that the labels differ, and a label that
// was added by hand must not replace a server.
func (m *Machines) replacedByGeneration(server string) pulumi.ResourceOption {
	return pulumi.ReplacementTrigger(pulumi.Int(m.Generation(server)))
}
