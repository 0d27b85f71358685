package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheScreenShowsNoEscapeAndNoSecret(t *testing.T) {
	const red = "\x1b[38;5;1m"
	for _, c := range []struct {
		color         bool
		written, seen string
	}{
		{written: "a\tb é\r\n", seen: "a\tb é\r\n"},
		{written: "a\x1b[2J\x1b]0;title\a\rb", seen: `a\u001b[2J\u001b]0;title\u0007\u000db`},
		{written: "\u009b2J \u202e \x9b", seen: `\u009b2J \u202e ` + "\ufffd"},
		{written: red + "a", seen: `\u001b[38;5;1ma`},
		{color: true, written: red + "a\x1b[8m", seen: red + `a\u001b[8m`},
		{written: "open https://me:password@a.io: no", seen: "open https://***@a.io: no"},
	} {
		var seen strings.Builder
		fmt.Fprint(screen{out: &seen, color: c.color}, c.written)
		assert.Equal(t, c.seen, seen.String())
	}
}
