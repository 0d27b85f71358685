package services

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Journalctl prints the end of what units have written.
func Journalctl(args []string) error {
	flags := pflag.NewFlagSet("journalctl", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	units := flags.StringArrayP("unit", "u", nil, "")
	count := flags.IntP("lines", "n", 1000, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	for _, name := range *units {
		data, err := os.ReadFile(journal(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		lines := slices.Collect(strings.Lines(string(data)))
		fmt.Print(strings.Join(lines[max(0, len(lines)-*count):], ""))
	}
	return nil
}
