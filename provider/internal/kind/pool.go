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

	"github.com/gofrs/flock"
	"go4.org/netipx"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

const poolSize = 16

// claimPool returns addresses from the top of the container network, which the engine hands out from the bottom.
// All kind clusters share that network, so a file records which cluster has which range.
func claimPool(ctx context.Context, engine containers.Engine, name string) (string, error) {
	subnet, err := containerSubnet(ctx, engine)
	if err != nil {
		return "", err
	}
	home, err := toolchain.Home()
	if err == nil {
		err = os.MkdirAll(home, 0o750)
	}
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, "kind-pools-"+string(engine)+".json")
	lock := flock.New(path + ".lock")
	locking, cancel := context.WithTimeout(ctx, 2*queryTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(locking, queryTimeout/1000); err != nil {
		return "", fmt.Errorf("waiting for another run to release %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	living, err := call(ctx, engine, "listing the kind clusters", queryTimeout, func(p *cluster.Provider, _ string) ([]string, error) { return p.List() })
	if err != nil {
		return "", err
	}
	owners := map[string]string{}
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, &owners) // a damaged file only forgets who has what
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, pool := range pools(subnet) {
		if owner := owners[pool]; owner == name || !slices.Contains(living, owner) {
			owners[pool] = name
			data, err := json.Marshal(owners)
			return pool, errors.Join(err, os.WriteFile(path, data, 0o600))
		}
	}
	return "", fmt.Errorf("the container network %s has no addresses left for another cluster; delete a kind cluster", subnet)
}

// pools lists ranges from the top of a subnet down to its middle, and at most 64.
func pools(subnet netip.Prefix) []string {
	var all []string
	last := netipx.PrefixLastIP(subnet).Prev() // not the broadcast address
	for range min(64, (1<<(32-subnet.Bits())/2-1)/poolSize) {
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
	// kind's own switch for another network.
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
			if s.Subnet.Addr().Is4() { // the first may be IPv6
				return s.Subnet, nil
			}
		}
	}
	return netip.Prefix{}, fmt.Errorf("the container network %s has no IPv4 subnet; remove it, and kind makes a new one", name)
}
