package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/slipway-platform/slipway/config"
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

// screen is a writer for people to read. It hides secrets, and spells out the control characters that a file, a path or
// a server may have put into a message. Each write must hold whole lines or a whole prompt.
type screen struct {
	out io.Writer
	// color lets the engine's colours through.
	color bool
}

var (
	// controls matches a colour, or one character that moves the cursor, starts an escape or reorders text.
	controls = regexp.MustCompile(
		`\x1b\[[\d;]*m|\r\n|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
	// engineColor matches what Pulumi's colours are made of. It leaves out hidden and blinking text.
	engineColor = regexp.MustCompile(`^\x1b\[([014]|[34]8;5;\d+)m$`)
)

func (s screen) Write(data []byte) (int, error) {
	text := strings.ToValidUTF8(config.Redact(string(data)), string(unicode.ReplacementChar))
	_, err := io.WriteString(s.out, controls.ReplaceAllStringFunc(text, s.spellOut))
	return len(data), err
}

// spellOut uses JSON's spelling, so that a report in JSON keeps its meaning.
func (s screen) spellOut(control string) string {
	if control == "\r\n" || s.color && engineColor.MatchString(control) {
		return control
	}
	first, size := utf8.DecodeRuneInString(control)
	return fmt.Sprintf(`\u%04x%s`, first, control[size:])
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
