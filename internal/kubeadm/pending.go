package kubeadm

import "sync"

// Pending passes a restore from the command that asks for it to the plugin that does it in its next run. A nil
// Pending and the zero Pending hold no restore.
type Pending struct {
	mu       sync.Mutex
	identity string
	snapshot *Snapshot
}

// Set asks for the cluster with this identity to be restored from a snapshot.
func (p *Pending) Set(identity string, snapshot Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity = identity
	p.snapshot = &snapshot
}

// For returns the snapshot that the cluster with this identity is still to be restored from, or nil.
func (p *Pending) For(identity string) *Snapshot {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.identity != identity {
		return nil
	}
	return p.snapshot
}

// Done notes that the restore has been done.
func (p *Pending) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity = ""
	p.snapshot = nil
}
