package test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEditsThatThePluginWouldLeaveHalfDone(t *testing.T) {
	t.Parallel()
	const (
		disk    = ", disks: {data: {size: 10}}"
		planned = "plan: PREMIUM-4xCPU-8GB" + disk
		sized   = "cpu: 6, memory: 12288" + disk
	)
	p := newMachinesProject(t, "")
	p.apply(cloudStack{apps: "count: 2, " + planned})

	p.refuse(t, cloudStack{apps: "count: 1, " + planned}, "node apps-2 disk data: is protected")
	p.refuse(t, cloudStack{apps: "count: 1, " + planned, upcloud: "protect: false"},
		"node apps-2 disk data: is protected")
	stack := cloudStack{apps: "count: 2, " + planned, upcloud: "protect: false"}
	assert.Empty(t, p.apply(stack))
	stack.apps = "count: 1, " + planned
	assert.Contains(t, p.apply(stack), "delete Storage machines-apps-2.data")

	stack.apps = "count: 1, " + sized
	p.refuse(t, stack, "also raise upcloud.pools.apps.generation")
	p.editState(t, asFirstReleased)
	p.refuse(t, stack, "cannot move it to cpu and memory")
	assert.Empty(t, p.apply(cloudStack{apps: "count: 1, " + planned, upcloud: stack.upcloud}))
	stack.apps += ", generation: 2"
	assert.Equal(t, replacementOf("apps-1"), ofServers(p.apply(stack)))
	stack.apps = strings.Replace(stack.apps, "cpu: 6", "cpu: 8", 1)
	assert.Equal(t, []string{"restart Server machines-apps-1"}, p.apply(stack))
}
