package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"golang.org/x/term"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

// open selects the target's stack, which locate has found.
func (a *app) open(ctx context.Context, t *target, create bool) (*engine.Stack, error) {
	return engine.Open(ctx, engine.Options{
		Dir: t.dir, Stack: t.stack, Program: a.program, Local: engine.IsLocal(t.stack), Create: create, Say: a.say,
	})
}

// confirm shows what will happen and asks. A local stack holds nothing worth asking about.
func (a *app) confirm(ctx context.Context, t *target, yes bool, show func() error) error {
	if yes || engine.IsLocal(t.stack) {
		return nil
	}
	if err := show(); err != nil {
		return err
	}
	if !term.IsTerminal(int(a.in.Fd())) {
		return errors.New("nothing was changed, as there is no terminal to ask; pass --yes to go ahead")
	}
	fmt.Fprintf(a.errOut, "Go ahead on stack %q? Type yes: ", t.stack)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		if strings.EqualFold(strings.TrimSpace(line), "yes") {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed")
}

// color is Pulumi's --color for our output.
func (a *app) color() string {
	if f, ok := a.out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" {
		return "always"
	}
	return "never"
}

// failed shortens an engine error, whose details were already shown as progress.
func failed(what string, err error) error {
	if err == nil {
		return nil
	}
	if auto.IsConcurrentUpdateError(err) {
		return fmt.Errorf("%s failed: %s\nIf no other run is under way, one was killed: run `slipway cancel` on this stack, then try again", what, engine.Cause(err))
	}
	return fmt.Errorf("%s failed: %s", what, engine.Cause(err))
}
