package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// ask fails unless the user types yes.
func (a *app) ask(ctx context.Context, stack string) error {
	if !isTerminal(a.in) {
		return errors.New("nothing was changed, as there is no terminal to ask; pass --yes to go ahead")
	}
	fmt.Fprintf(a.errOut, "Go ahead on stack %q? Type yes: ", stack)
	// A read cannot be interrupted, so it runs apart.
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

// color returns the value of Pulumi's --color that suits the output.
func (a *app) color() string {
	file, isFile := a.out.(*os.File)
	if isFile && isTerminal(file) && os.Getenv("NO_COLOR") == "" {
		return "always"
	}
	return "never"
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
