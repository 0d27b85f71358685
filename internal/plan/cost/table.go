package cost

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway-platform/slipway/config"
)

//go:embed prices.yaml
var builtIn []byte

// Table holds the monthly prices. Names are in lower case.
type Table struct {
	Date         string              `yaml:"date"`
	Currency     string              `yaml:"currency"`
	Prices       map[string]*float64 `yaml:"prices"`
	IncludedDisk map[string]*float64 `yaml:"includedDisk"`

	// added are the names that the user brought.
	added []string
	// own is the user's file, which may be empty.
	own *Table
	// includedTier is the tier of each plan's included disk, where the account's list has told it.
	includedTier map[string]string
	fromAccount  bool
}

// ReadTable lays the user's file, if a path is given, over the built-in table.
func ReadTable(path string) (*Table, error) {
	table, err := parseTable(builtIn)
	if err != nil {
		return nil, err
	}
	table.own, table.includedTier = &Table{}, map[string]string{}
	if path == "" {
		return table, nil
	}
	data, err := config.ReadInput(path)
	if err != nil {
		return nil, fmt.Errorf("--prices: %w", err)
	}
	own, err := parseTable(data)
	if err != nil {
		return nil, fmt.Errorf("--prices: %s: %w", path, err)
	}
	table.own = own
	table.added = slices.DeleteFunc(slices.Sorted(maps.Keys(own.Prices)), func(name string) bool { return table.Prices[name] != nil })
	if own.Currency != "" && own.Currency != table.Currency {
		table.Currency, table.Date = own.Currency, "" // two currencies do not add up
		clear(table.Prices)
	}
	table.Date = cmp.Or(own.Date, table.Date, "no date")
	maps.Copy(table.Prices, own.Prices)
	maps.Copy(table.IncludedDisk, own.IncludedDisk)
	return table, nil
}

func parseTable(data []byte) (*Table, error) {
	var t Table
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&t); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w\nIt takes date, currency, and numbers by name under prices and includedDisk", err)
	}
	var pricesErr, diskErr error
	t.Currency = strings.ToUpper(t.Currency)
	t.Prices, pricesErr = folded("prices", t.Prices)
	t.IncludedDisk, diskErr = folded("includedDisk", t.IncludedDisk)
	return &t, errors.Join(pricesErr, diskErr)
}

// folded puts the names in lower case, and drops those without a number.
func folded(section string, numbers map[string]*float64) (map[string]*float64, error) {
	clean := map[string]*float64{}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		switch key, n := strings.ToLower(name), numbers[name]; {
		case n == nil:
		case *n < 0 || math.IsNaN(*n) || *n > maxNumber:
			return nil, fmt.Errorf("%s.%s: %v is out of range; write a number from 0 to %d", section, name, *n, maxNumber)
		case clean[key] != nil:
			return nil, fmt.Errorf("%s.%s: is there twice, in different letter case; keep one", section, name)
		default:
			clean[key] = n
		}
	}
	return clean, nil
}

const maxNumber = 1_000_000_000
