package foresee

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/plan"
)

// plainValues reveals the secrets among a release's values. It puts standIn for each unknown value, or leaves those
// out if standIn is empty.
func plainValues(values resource.PropertyValue, standIn string) chart.Values {
	plain, _ := plainValue(values, standIn)
	tree, _ := plain.(chart.Values)
	return tree
}

func plainValue(value resource.PropertyValue, standIn string) (plain any, isKept bool) {
	switch {
	case value.IsSecret():
		return plainValue(value.SecretValue().Element, standIn)
	case value.IsComputed() || value.IsOutput():
		return standIn, standIn != ""
	case value.IsObject():
		tree := chart.Values{}
		for key, child := range value.ObjectValue() {
			if plain, isKept := plainValue(child, standIn); isKept {
				tree[string(key)] = plain
			}
		}
		return tree, true
	case value.IsArray():
		list := []any{}
		for _, item := range value.ArrayValue() {
			if plain, isKept := plainValue(item, standIn); isKept {
				list = append(list, plain)
			}
		}
		return list, true
	}
	return value.V, true
}

// withoutSecrets hides the secrets among values in a message, as they are, quoted and in base64.
func withoutSecrets(message string, values resource.PropertyValue) string {
	var forms []string
	for _, secret := range secretsIn(values, false) {
		quoted := strconv.Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret)))
	}
	// The longest goes first, since it may hold another.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, plan.Secret)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

func secretsIn(value resource.PropertyValue, insideSecret bool) []string {
	var found []string
	switch {
	case value.IsSecret():
		return secretsIn(value.SecretValue().Element, true)
	case value.IsString() && insideSecret && value.StringValue() != "":
		return []string{value.StringValue()}
	case value.IsObject():
		for _, child := range value.ObjectValue() {
			found = append(found, secretsIn(child, insideSecret)...)
		}
	case value.IsArray():
		for _, item := range value.ArrayValue() {
			found = append(found, secretsIn(item, insideSecret)...)
		}
	}
	return found
}
