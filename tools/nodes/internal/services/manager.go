// Package services runs the units in /etc/systemd/system as plain processes, and answers for systemctl and journalctl.
package services

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	socket       = "/run/lab/services.sock"
	restartDelay = time.Second
	stopGrace    = 10 * time.Second
)

// Manager holds the started units. Its exported methods are what systemctl calls.
type Manager struct {
	mu      sync.Mutex
	started map[string]*service
}

type service struct {
	stop    context.CancelFunc
	done    chan struct{}
	running atomic.Bool
}

// Serve starts the enabled units and answers systemctl for as long as the host runs.
func Serve(ctx context.Context) error {
	manager := &Manager{started: map[string]*service{}}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	enabled, _ := filepath.Glob(enabledDir + "/*")
	for _, link := range enabled {
		if err := manager.Start(filepath.Base(link), nil); err != nil {
			log.Print(err)
		}
	}
	if err := rpc.Register(manager); err != nil {
		return err
	}
	rpc.Accept(listener)
	return nil
}

// Start starts a unit unless it is started. A timer becomes active and never fires.
func (m *Manager) Start(name string, _ *string) error {
	definition, err := readAssignments(filepath.Join(unitDir, name))
	if err != nil {
		return fmt.Errorf("unit %s not found: %w", name, err)
	}
	if slices.Contains(definition["Type"], "oneshot") {
		return runOnce(context.Background(), name, definition, func() {})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started[name] != nil {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	started := &service{stop: stop, done: make(chan struct{})}
	m.started[name] = started
	if filepath.Ext(name) == ".timer" {
		started.running.Store(true)
		close(started.done)
		return nil
	}
	tried := make(chan struct{})
	go started.keepRunning(ctx, name, definition, sync.OnceFunc(func() { close(tried) }))
	<-tried
	return nil
}

// Stop ends a unit's main process only, as KillMode=process does.
func (m *Manager) Stop(name string, _ *string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	started := m.started[name]
	if started == nil {
		if _, err := os.Stat(filepath.Join(unitDir, name)); err != nil {
			return fmt.Errorf("unit %s not loaded: %w", name, err)
		}
		return nil
	}
	started.stop()
	<-started.done
	delete(m.started, name)
	return nil
}

// State gives the word that `systemctl is-active` prints.
func (m *Manager) State(name string, state *string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	started := m.started[name]
	switch {
	case started == nil:
		*state = "inactive"
	case started.running.Load():
		*state = "active"
	default:
		*state = "activating"
	}
	return nil
}

// keepRunning restarts the unit whenever it ends. It calls tried after each attempt to start it.
func (s *service) keepRunning(ctx context.Context, name string, definition unit, tried func()) {
	defer close(s.done)
	for {
		// The error is in the journal.
		_ = runOnce(ctx, name, definition, func() {
			s.running.Store(true)
			tried()
		})
		s.running.Store(false)
		tried()
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
	}
}

func runOnce(ctx context.Context, name string, definition unit, started func()) error {
	out, err := os.OpenFile(journal(name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	err = execute(ctx, definition, out, started)
	log.New(out, "", log.LstdFlags).Printf("%s ended: %v", name, err)
	return err
}

func execute(ctx context.Context, definition unit, out *os.File, started func()) error {
	cmd, err := definition.command(ctx)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = out, out
	cmd.WaitDelay = stopGrace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	started()
	return cmd.Wait()
}
