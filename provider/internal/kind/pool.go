package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"go4.org/netipx"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

const (
	poolSize       = 16
	maxPools       = 64
	lockRetryDelay = 60 * time.Millisecond
)

// claimPool returns addresses from the top of the container network, which the engine hands out from the bottom.
// All kind clusters share that network, so a file records which cluster has which range.
func claimPool(ctx context.Context, engine containers.Engine, name string) (string, error) {
	subnet, err := containerSubnet(ctx, engine)
	if err != nil {
		return "", err
	}
	home, err := toolchain.Home()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(home, 0o750); err != nil {
		return "", err
	}
	path := filepath.Join(home, "kind-pools-"+string(engine)+".json")
	lock := flock.New(path + ".lock")
	locking, cancel := context.WithTimeout(ctx, 2*queryTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(locking, lockRetryDelay); err != nil {
		return "", fmt.Errorf("waiting for another run to release %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	list := func(provider *cluster.Provider, _ string) ([]string, error) { return provider.List() }
	clusters, err := call(ctx, engine, "listing the kind clusters", queryTimeout, list)
	if err != nil {
		return "", err
	}
	owners, err := readPoolOwners(path)
	if err != nil {
		return "", err
	}
	for _, pool := range pools(subnet) {
		owner := owners[pool]
		if owner != name && slices.Contains(clusters, owner) {
			continue
		}
		owners[pool] = name
		if err := writePoolOwners(path, owners); err != nil {
			return "", err
		}
		return pool, nil
	}
	return "", fmt.Errorf(
		"the container network %s has no addresses left for another cluster; delete a kind cluster", subnet)
}

// readPoolOwners returns the name of the cluster that has each pool.
func readPoolOwners(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	owners := map[string]string{}
	// A missing or damaged file only means that no owner is known.
	_ = json.Unmarshal(data, &owners)
	return owners, nil
}

func writePoolOwners(path string, owners map[string]string) error {
	data, err := json.Marshal(owners)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// pools lists ranges from the top of a subnet down to its middle.
func pools(subnet netip.Prefix) []string {
	var all []string
	// The very last address is the broadcast address.
	last := netipx.PrefixLastIP(subnet).Prev()
	subnetSize := 1 << (32 - subnet.Bits())
	available := subnetSize/2 - 1
	for range min(maxPools, available/poolSize) {
		first := last
		for range poolSize - 1 {
			first = first.Prev()
		}
		all = append(all, netipx.IPRangeFrom(first, last).String())
		last = first.Prev()
	}
	return all
}

func containerSubnet(ctx context.Context, engine containers.Engine) (netip.Prefix, error) {
	// This variable is how kind itself is told to use another network.
	name := cmp.Or(os.Getenv("KIND_EXPERIMENTAL_"+strings.ToUpper(string(engine))+"_NETWORK"), "kind")
	out, err := engine.Run(ctx, "network", "inspect", name)
	if err != nil {
		return netip.Prefix{}, err
	}
	type subnet struct{ Subnet netip.Prefix }
	var networks []struct {
		IPAM    struct{ Config []subnet } // Docker
		Subnets []subnet                  // Podman
	}
	if err := json.Unmarshal([]byte(out), &networks); err != nil {
		return netip.Prefix{}, fmt.Errorf("reading the container network %s: %w", name, err)
	}
	for _, network := range networks {
		for _, s := range slices.Concat(network.IPAM.Config, network.Subnets) {
			if s.Subnet.Addr().Is4() { // The first subnet may be IPv6.
				return s.Subnet, nil
			}
		}
	}
	return netip.Prefix{}, fmt.Errorf(
		"the container network %s has no IPv4 subnet; remove it, and kind makes a new one", name)
}
