package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/report"
)

// reporting is how plan and preview give their result.
type reporting struct {
	format, pricesFile string
	failOn             []string
	maxBytes           int
	prices             *cost.Table
	accountPrices      bool
}

// addFlags takes the flags' defaults from r.
func (r *reporting) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.accountPrices, "account-prices", r.accountPrices, "ask UpCloud for the account's prices; needs a token")
	cmd.Flags().StringVar(&r.format, "format", "text", "one of: "+strings.Join(report.Formats, ", "))
	cmd.Flags().StringSliceVar(&r.failOn, "fail-on", nil, "fail after the report if it has any of: "+strings.Join(report.Gates(), ", "))
	cmd.Flags().StringVar(&r.pricesFile, "prices", "", "a YAML file of prices, which win over the built-in ones")
	cmd.Flags().IntVar(&r.maxBytes, "max-bytes", report.MaxBytes, "the size that Markdown is cut to")
	for flag, values := range map[string][]string{"format": report.Formats, "fail-on": report.Gates()} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	cmd.PreRunE = func(*cobra.Command, []string) error { return r.check() }
}

// check runs before the command leaves the folder that the user is in.
func (r *reporting) check() (err error) {
	if r.format = strings.ToLower(r.format); !slices.Contains(report.Formats, r.format) {
		return fmt.Errorf("--format: %q is not allowed; use one of: %s", r.format, strings.Join(report.Formats, ", "))
	}
	r.failOn = strings.Fields(strings.ToLower(strings.Join(r.failOn, " ")))
	for _, gate := range r.failOn {
		if !slices.Contains(report.Gates(), gate) {
			return fmt.Errorf("--fail-on: %q is not allowed; use any of: %s", gate, strings.Join(report.Gates(), ", "))
		}
	}
	if r.maxBytes < report.MinBytes {
		return fmt.Errorf("--max-bytes: %d is too little for a report; use %d or more", r.maxBytes, report.MinBytes)
	}
	r.prices, err = cost.ReadTable(r.pricesFile)
	return err
}

// print writes the report, and then fails if it trips a gate.
func (r *reporting) print(out io.Writer, result *report.Report) error {
	text, err := result.Render(r.format, r.maxBytes)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(out, text); err != nil {
		return err
	}
	if tripped := result.Trips(r.failOn); len(tripped) > 0 {
		return fmt.Errorf("the report has what --fail-on names: %s", strings.Join(tripped, ", "))
	}
	return nil
}
