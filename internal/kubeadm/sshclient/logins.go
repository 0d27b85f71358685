package sshclient

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// mostStarting is below the 10 unfinished logins at which sshd's default MaxStartups begins to drop connections.
const mostStarting = 8

// pauses follow each refusal of a key, the last one again and again. They allow four refusals in ten minutes, and
// fail2ban's default bans at five. The first is short, as a new server may not have its keys yet.
var pauses = []time.Duration{15 * time.Second, time.Minute, 4 * time.Minute, 10 * time.Minute}

// logins paces this process's logins to one account. Every operation connects for itself, and many of them poll.
type logins struct {
	starting chan struct{}
	// first lets one login go at a time until one has ended without a refusal, so that a wrong key is shown only once.
	first     chan struct{}
	unrefused atomic.Bool

	mu       sync.Mutex
	refusals int
	refusal  error
	next     time.Time
}

type account struct {
	via, address, user string
	port               int
	key                [sha256.Size]byte
}

var accounts sync.Map

func loginsTo(route protocol.Route, privateKey string) *logins {
	a := account{address: route.Address, port: route.Port, user: route.User, key: sha256.Sum256([]byte(privateKey))}
	if route.Via != nil {
		a.via = route.Via.Address
	}
	known, _ := accounts.LoadOrStore(a, &logins{starting: make(chan struct{}, mostStarting), first: make(chan struct{}, 1)})
	return known.(*logins)
}

// try runs login when there is room. During the pause after a refusal, it repeats that refusal instead.
func (l *logins) try(ctx context.Context, login func() error) error {
	select {
	case l.starting <- struct{}{}:
		defer func() { <-l.starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case l.first <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.unrefused.Load() {
		<-l.first
	} else {
		defer func() { <-l.first }()
	}
	if err := l.recentRefusal(); err != nil {
		return err
	}
	err := login()
	l.record(err)
	return err
}

func (l *logins) recentRefusal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.next) {
		return l.refusal
	}
	return nil
}

func (l *logins) record(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	refused := err != nil && strings.Contains(err.Error(), "ssh: unable to authenticate") // the library has no type for it
	l.unrefused.Store(!refused)
	switch {
	case err == nil:
		l.refusals, l.next = 0, time.Time{}
	case refused:
		l.refusal, l.next = err, time.Now().Add(pauses[min(l.refusals, len(pauses)-1)])
		l.refusals++
	}
}
