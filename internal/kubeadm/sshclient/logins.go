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

// maxConcurrentLogins is below the 10 unfinished logins at which sshd begins to drop connections by default.
const maxConcurrentLogins = 8

// refusalPauses are the pauses after the first, second and later refusals of a key. They allow four refusals in ten
// minutes, and fail2ban bans at five by default. The first is short, because a new server may not have its keys yet.
var refusalPauses = []time.Duration{15 * time.Second, time.Minute, 4 * time.Minute, 10 * time.Minute}

// loginLimiter paces this process's logins to one account. That is needed because every operation connects for
// itself, and many of them poll.
type loginLimiter struct {
	// slots holds an element for each login that is under way.
	slots chan struct{}
	// oneAtATime is held for a whole login until lastNotRefused is set, so that a wrong key is shown only once.
	oneAtATime     chan struct{}
	lastNotRefused atomic.Bool

	mu          sync.Mutex
	refusals    int
	lastRefusal error
	pausedUntil time.Time
}

// account is a user on a host, together with the key that logs in to it.
type account struct {
	bastion, address, user string
	port                   int
	keyHash                [sha256.Size]byte
}

// limiters holds a *loginLimiter for each account.
var limiters sync.Map

func limiterFor(route protocol.Route, privateKey string) *loginLimiter {
	key := account{
		address: route.Address,
		port:    route.Port,
		user:    route.User,
		keyHash: sha256.Sum256([]byte(privateKey)),
	}
	if route.Via != nil {
		key.bastion = route.Via.Address
	}
	limiter, _ := limiters.LoadOrStore(key, &loginLimiter{
		slots:      make(chan struct{}, maxConcurrentLogins),
		oneAtATime: make(chan struct{}, 1),
	})
	return limiter.(*loginLimiter)
}

// run calls login when there is room for it. During the pause after a refusal, it returns that refusal instead.
func (l *loginLimiter) run(ctx context.Context, login func() error) error {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case l.oneAtATime <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if l.lastNotRefused.Load() {
		<-l.oneAtATime
	} else {
		defer func() { <-l.oneAtATime }()
	}

	if err := l.recentRefusal(); err != nil {
		return err
	}
	err := login()
	l.record(err)
	return err
}

func (l *loginLimiter) recentRefusal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.pausedUntil) {
		return l.lastRefusal
	}
	return nil
}

// record notes how a login has ended.
func (l *loginLimiter) record(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The SSH library has no error type for a refused key.
	refused := err != nil && strings.Contains(err.Error(), "ssh: unable to authenticate")
	l.lastNotRefused.Store(!refused)
	switch {
	case err == nil:
		l.refusals = 0
		l.pausedUntil = time.Time{}
	case refused:
		pause := refusalPauses[min(l.refusals, len(refusalPauses)-1)]
		l.refusals++
		l.lastRefusal = err
		l.pausedUntil = time.Now().Add(pause)
	}
}
