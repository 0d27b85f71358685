package etcd_test

import (
	"errors"
	"fmt"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
)

// clusterOf returns voters whose health is given by the bits of a number, and a learner, which must count for nothing.
func clusterOf(voters int, healthBits uint) etcd.Members {
	members := etcd.Members{{ID: 99, Learner: true}}
	for i := range voters {
		member := etcd.Member{ID: uint64(i + 1)}
		if healthBits&(1<<i) == 0 {
			member.Trouble = errors.New("silent")
		}
		members = append(members, member)
	}
	return members
}

func isMajority(healthy, voters int) bool { return 2*healthy > voters }

func TestEveryHealthPatternOfOneToFiveMembers(t *testing.T) {
	for voters := 1; voters <= 5; voters++ {
		for healthBits := range uint(1 << voters) {
			members := clusterOf(voters, healthBits)
			pattern := fmt.Sprintf("%0*b", voters, healthBits)
			healthy := bits.OnesCount(healthBits)
			assert.Equal(t, healthy == voters, members.CanGrow() == nil, "add to %s", pattern)

			for i, member := range members.Voters() {
				healthyOthers := healthy
				if member.Healthy() {
					healthyOthers--
				}
				canRemove := isMajority(healthy, voters) && isMajority(healthyOthers, voters-1)
				assert.Equal(t, canRemove, members.CanRemove(member) == nil, "remove %d of %s", i, pattern)

				mayPause := voters <= 2 && healthyOthers == voters-1
				canStop := isMajority(healthyOthers, voters) || mayPause
				assert.Equal(t, canStop, members.CanStop(member) == nil, "stop %d of %s", i, pattern)
			}
		}
	}
}
