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

// reportFlags say how plan and preview give their result.
type reportFlags struct {
	format, pricesFile string
	failOn             []string
	maxBytes           int
	accountPrices      bool
	details            bool

	// prices is read from pricesFile before the command runs.
	prices *cost.Table
}

// add takes the default of --account-prices from the field.
func (f *reportFlags) add(cmd *cobra.Command) {
	formats := strings.Join(report.Formats, ", ")
	conditions := strings.Join(report.Conditions(), ", ")
	flags := cmd.Flags()
	flags.BoolVar(&f.accountPrices, "account-prices", f.accountPrices,
		"ask the cloud for the account's prices; needs a token")
	flags.StringVar(&f.format, "format", "text", "one of: "+formats)
	flags.BoolVar(&f.details, "details", false, "list every resource and field in text, as the other formats do")
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "fail after the report if it has any of: "+conditions)
	flags.StringVar(&f.pricesFile, "prices", "", "a YAML file of prices, which win over the built-in ones")
	flags.IntVar(&f.maxBytes, "max-bytes", report.MaxBytes, "the size that Markdown is cut to")
	completeWith(cmd, "format", report.Formats)
	completeWith(cmd, "fail-on", report.Conditions())
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.check() }
}

func completeWith(cmd *cobra.Command, flag string, values []string) {
	completions := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, completions) // It fails only for an unknown flag.
}

// check also reads the prices, so it must run before the command leaves the folder that the user is in.
func (f *reportFlags) check() error {
	f.format = strings.ToLower(f.format)
	if !slices.Contains(report.Formats, f.format) {
		return fmt.Errorf("--format: %q is not allowed; use one of: %s", f.format, strings.Join(report.Formats, ", "))
	}
	// Spaces separate conditions as commas do, and empty ones are dropped.
	f.failOn = strings.Fields(strings.ToLower(strings.Join(f.failOn, " ")))
	for _, condition := range f.failOn {
		if !slices.Contains(report.Conditions(), condition) {
			allowed := strings.Join(report.Conditions(), ", ")
			return fmt.Errorf("--fail-on: %q is not allowed; use any of: %s", condition, allowed)
		}
	}
	if f.maxBytes < report.MinBytes {
		return fmt.Errorf("--max-bytes: %d is too little for a report; use %d or more", f.maxBytes, report.MinBytes)
	}
	prices, err := cost.ReadTable(f.pricesFile)
	f.prices = prices
	return err
}

// print writes the report, and then fails if it has what --fail-on names.
func (f *reportFlags) print(out io.Writer, result *report.Report) error {
	result.Details = f.details
	text, err := result.Render(f.format, f.maxBytes)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(screen{out: out}, text); err != nil {
		return err
	}
	if met := result.Meets(f.failOn); len(met) > 0 {
		return fmt.Errorf("the report has what --fail-on names: %s", strings.Join(met, ", "))
	}
	return nil
}
