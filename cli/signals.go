package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	// echoWindow is the time within which another signal counts as the same one. Programs such as timeout send each
	// signal to the process and again to its group.
	echoWindow = 250 * time.Millisecond
	// tidyTime is how long an interrupted command gets to remove its files, if it has no stack open.
	tidyTime = time.Second
)

// watchSignals returns a context that ends at the first interrupt.
func (a *app) watchSignals() context.Context {
	// A closed pipe, as in `up | head`, must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	// Under nohup, the user wants the run to outlast the terminal.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(interrupts, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-interrupts
		cancel()
		a.say(a.awaitWindDown(interrupts))
		// The watchdog of the temporary folder ends the engine and its plugins.
		os.Exit(1)
	}()
	return ctx
}

// awaitWindDown gives an interrupted command the time to end by itself, which has no limit while a stack is open. If
// it returns, the process must end, with the message that it returns.
func (a *app) awaitWindDown(interrupts <-chan os.Signal) string {
	first := time.Now()
	if engine.IsOpen() {
		a.say("Stopping once the steps under way have ended. Interrupt again to stop at once.")
	}
	ticks := time.Tick(tidyTime)
	wasOpen := engine.IsOpen()
	for {
		select {
		case <-interrupts:
			if time.Since(first) > echoWindow && engine.IsOpen() {
				return "error: stopped at once. Run `slipway cancel` on this stack, and then the command again"
			}
		case <-ticks:
			isOpen := engine.IsOpen()
			if !isOpen && !wasOpen {
				return "error: interrupted"
			}
			wasOpen = isOpen
		}
	}
}
