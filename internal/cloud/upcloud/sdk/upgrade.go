package sdk

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// CheckUpgrade refuses a step between two minors that a managed cluster cannot take. The plugin sends any.
func CheckUpgrade(from, to string) error {
	running, runningErr := semver.NewVersion(from)
	next, nextErr := semver.NewVersion(to)
	switch {
	case runningErr != nil || nextErr != nil:
		return fmt.Errorf("cluster.version: the cluster runs %q, which cannot be compared with %q", from, to)
	case next.Minor() < running.Minor():
		return fmt.Errorf(`cluster.version: %s is a downgrade, as the cluster runs %s; set it to "1.%d"`,
			to, from, running.Minor())
	case next.Minor() > running.Minor()+1:
		return fmt.Errorf(
			`cluster.version: %s skips a minor, as the cluster runs %s; go to "1.%d" first, and let that finish`,
			to, from, running.Minor()+1)
	}
	return nil
}
