package etcd_test

import (
	"errors"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
)

func TestEveryHealthPatternOfOneToFiveMembers(t *testing.T) {
	majority := func(up, of int) bool { return 2*up > of }
	for size := 1; size <= 5; size++ {
		for alive := range uint(1 << size) {
			members := etcd.Members{{ID: 99, Learner: true}} // it counts for nothing
			for i := range size {
				member := etcd.Member{ID: uint64(i + 1)}
				if alive&(1<<i) == 0 {
					member.Trouble = errors.New("silent")
				}
				members = append(members, member)
			}
			up := bits.OnesCount(alive)
			assert.Equal(t, up == size, members.CanGrow() == nil, "add to %0*b", size, alive)
			for i, member := range members[1:] {
				others := bits.OnesCount(alive &^ (1 << i))
				assert.Equal(t, majority(up, size) && majority(others, size-1), members.CanRemove(member) == nil, "remove %d of %0*b", i, size, alive)
				assert.Equal(t, majority(others, size) || size <= 2 && others == size-1, members.CanStop(member) == nil, "stop %d of %0*b", i, size, alive)
			}
		}
	}
}
