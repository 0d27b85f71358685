package backup

import (
	"context"
	"fmt"
	"slices"
)

// Entry is one backup in a listing.
type Entry struct {
	Name     string
	Manifest Manifest
	// Note says what is special about the backup, or why its manifest cannot be read.
	Note string
}

// List describes all backups in the store, oldest first. cluster is the stack's own, and may be nil.
func (s *Store) List(ctx context.Context, cluster *Cluster) ([]Entry, error) {
	names, err := s.Names(ctx, anyCluster)
	if err != nil {
		return nil, err
	}
	beforeUpgrades, err := s.BeforeUpgrades(ctx)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, name := range names {
		manifest, err := s.Manifest(ctx, name)
		entry := Entry{Name: name, Manifest: manifest}
		switch {
		case err != nil:
			entry.Note = err.Error()
		case cluster != nil && manifest.Cluster != cluster.Identity.Fingerprint():
			entry.Note = "of another cluster"
		case slices.Contains(beforeUpgrades, name):
			entry.Note = "from before an upgrade"
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Choose returns the manifest of the named backup or, without a name, of the cluster's latest. If cluster is nil, the
// latest of any cluster counts.
func (s *Store) Choose(ctx context.Context, cluster *Cluster, name string) (Manifest, error) {
	if name != "" {
		return s.Manifest(ctx, name)
	}
	fingerprint := anyCluster
	if cluster != nil {
		fingerprint = cluster.Identity.Fingerprint()
	}
	names, err := s.Names(ctx, fingerprint)
	if err != nil {
		return Manifest{}, err
	}
	if len(names) == 0 {
		return Manifest{}, fmt.Errorf("%s holds no backup of this cluster; `backup list` shows what is there", s)
	}
	return s.Manifest(ctx, names[len(names)-1])
}
