package cost

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tableOf(t *testing.T, text string) (*Table, error) {
	path := filepath.Join(t.TempDir(), "prices.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadTable(path)
}

func TestBadPrices(t *testing.T) {
	for text, message := range map[string]string{
		"prices: {a: -1}":      "prices.a: -1 is out of range",
		"prices: {a: 1, A: 2}": "is there twice",
		"price: {a: 1}":        "field price not found",
		`prices: {a: "1,5"}`:   "numbers by name",
	} {
		_, err := tableOf(t, text)
		assert.ErrorContains(t, err, message)
	}
}
