package cost

import (
	"bytes"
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

// priceFile is the user's file of --prices. Its names are in lower case.
type priceFile struct {
	date     string
	currency string
	prices   map[string]float64
	// includedDisk has the GB of root disk that come with each server plan.
	includedDisk map[string]float64
}

// writtenPrices is the file as the user wrote it. A name without a number is nil.
type writtenPrices struct {
	Date         string              `yaml:"date"`
	Currency     string              `yaml:"currency"`
	Prices       map[string]*float64 `yaml:"prices"`
	IncludedDisk map[string]*float64 `yaml:"includedDisk"`
}

func readPriceFile(path string) (priceFile, error) {
	data, err := config.ReadInput(path)
	if err != nil {
		return priceFile{}, err
	}
	if err := config.CheckYAMLLimits(data); err != nil {
		return priceFile{}, fmt.Errorf("%s %w", path, err)
	}
	var written writtenPrices
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(&written)
	// An empty file ends with io.EOF, and has no prices.
	if err != nil && !errors.Is(err, io.EOF) {
		const advice = "It takes date, currency, and numbers by name under prices and includedDisk. " +
			"Write numbers without quotes, and use plain spaces, not tabs or no-break spaces"
		return priceFile{}, fmt.Errorf("%s: %w\n%s", path, err, advice)
	}
	var second map[string]yaml.Node
	if err := decoder.Decode(&second); len(second) > 0 || err != nil && !errors.Is(err, io.EOF) {
		return priceFile{}, fmt.Errorf("%s has a second YAML document; remove the --- above it, and merge the two", path)
	}

	prices, pricesErr := checkNumbers("prices", written.Prices)
	includedDisk, diskErr := checkNumbers("includedDisk", written.IncludedDisk)
	if err := errors.Join(pricesErr, diskErr); err != nil {
		return priceFile{}, fmt.Errorf("%s: %w", path, err)
	}
	return priceFile{
		date:         written.Date,
		currency:     strings.ToUpper(written.Currency),
		prices:       prices,
		includedDisk: includedDisk,
	}, nil
}

const maxNumber = 1_000_000_000

// checkNumbers returns a section of the file with its names in lower case. It drops the names without a number.
func checkNumbers(section string, written map[string]*float64) (map[string]float64, error) {
	numbers := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if written[name] == nil {
			continue
		}
		number := *written[name]
		if number < 0 || number > maxNumber || math.IsNaN(number) {
			return nil, fmt.Errorf("%s.%s: %v is out of range; write a number from 0 to %d",
				section, name, number, maxNumber)
		}
		key := strings.ToLower(name)
		if _, seen := numbers[key]; seen {
			return nil, fmt.Errorf("%s.%s: is there twice, in different letter case; keep one", section, name)
		}
		numbers[key] = number
	}
	return numbers, nil
}
