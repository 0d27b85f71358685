package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agext/levenshtein"
)

// A tree is decoded JSON (nil, bool, json.Number, string, []any, map[string]any) with two more kinds of leaf.
type (
	// encrypted is a value that the stack file holds encrypted.
	encrypted string
	// maybeEncrypted is a value from a section with secrets when no stack file tells which ones they are.
	maybeEncrypted string
)

// decode stores a tree in target and reports what does not fit. An empty value counts as unset.
func decode(r report, tree any, target reflect.Value, tag reflect.StructTag) {
	if tree == nil || tree == "" {
		return
	}
	if key, isRespelt := tree.(respeltKey); isRespelt {
		r.addf("%s", key.problem())
		return
	}
	if spelling, isRespelt := tree.(respelt); isRespelt && spelling.isNothing() && !isText(target.Type()) {
		return
	}
	switch target.Interface().(type) {
	case Secret:
		decodeSecret(r, tree, target)
		return
	case Values:
		if depthOf(tree) > maxDepth {
			r.addf("is nested past the limit of %d levels; flatten it", maxDepth)
			return
		}
		decodeValues(r, checkValues(r, tree), target)
		return
	case netip.Prefix, netip.Addr:
		decodeScalar(r, tree, target, tag)
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		value := reflect.New(target.Type().Elem())
		decode(r, tree, value.Elem(), tag)
		isEmptySection := value.Elem().Kind() == reflect.Struct && value.Elem().IsZero()
		if !isEmptySection {
			target.Set(value)
		}
	case reflect.Struct:
		decodeStruct(r, tree, target)
	case reflect.Map:
		decodeMap(r, tree, target, tag)
	case reflect.Slice:
		decodeList(r, tree, target, tag)
	default:
		decodeScalar(r, tree, target, tag)
	}
}

// isText tells whether a type is that of plain text.
func isText(t reflect.Type) bool { return t.Kind() == reflect.String && t != reflect.TypeFor[Secret]() }

func decodeSecret(r report, tree any, target reflect.Value) {
	switch value := tree.(type) {
	case encrypted:
		target.SetString(string(value))
	case maybeEncrypted:
		target.SetString(string(value))
	default:
		r.addf("is a secret stored in plain text; "+
			"set it with `pulumi config set --stack STACK --secret --path 'slipway:%s'`, "+
			"and rotate it if it was committed", r.path)
		countAsSet(target)
	}
}

// countAsSet fills a refused text setting, so that no other key is blamed for its absence.
func countAsSet(target reflect.Value) {
	if target.Kind() == reflect.String {
		target.SetString(string(Deferred))
	}
}

func decodeStruct(r report, tree any, target reflect.Value) {
	fields := map[string]reflect.StructField{}
	for field := range target.Type().Fields() {
		if key := field.Tag.Get("json"); key != "-" {
			fields[key] = field
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	section, ok := tree.(map[string]any)
	if !ok {
		r.addf("%s is not a section; write keys under it: %s", describeAt(tree, target.Type()), strings.Join(known, ", "))
		return
	}
	for key, value := range section {
		if field, ok := fields[key]; ok {
			decode(r.at(key), value, target.FieldByIndex(field.Index), field.Tag)
		} else if name, _, hasColon := strings.Cut(key, ":"); hasColon {
			// What follows the colon is the value, which may be secret.
			r.at(name).addf("has no space after its colon; add one")
		} else if near := nearest(key, known); near != "" {
			r.at(key).addf("unknown key; did you mean %q?", near)
		} else {
			r.at(key).addf("unknown key; use one of: %s", strings.Join(known, ", "))
		}
	}
}

func decodeMap(r report, tree any, target reflect.Value, tag reflect.StructTag) {
	entries, ok := tree.(map[string]any)
	if !ok {
		r.addf("%s is not a map; write `name: value` entries under it", describeAt(tree, target.Type()))
		return
	}
	for key, entry := range entries {
		if kind, found := secretIn(key); found {
			r.at(key).addf("the key holds %s; remove it, and rotate it if it was committed", kind.name)
			continue
		}
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		value := reflect.New(target.Type().Elem()).Elem()
		decode(r.at(key), entry, value, tag)
		target.SetMapIndex(reflect.ValueOf(key), value)
	}
}

// decodeList takes a lone value as a list of one. Empty entries stay in place, so that later problems are
// reported with the index that the file has; complete drops them.
func decodeList(r report, tree any, target reflect.Value, tag reflect.StructTag) {
	entries, ok := tree.([]any)
	if !ok {
		entries = []any{tree}
	}
	if !slices.ContainsFunc(entries, func(entry any) bool { return entry != nil && entry != "" }) {
		return
	}
	for i, entry := range entries {
		value := reflect.New(target.Type().Elem()).Elem()
		decode(r.index(i), entry, value, tag)
		target.Set(reflect.Append(target, value))
	}
}

func decodeScalar(r report, tree any, target reflect.Value, tag reflect.StructTag) {
	var text string
	switch value := tree.(type) {
	case respelt:
		decodeRespelt(r, value, target, tag)
		return
	case string:
		text = value
	case maybeEncrypted:
		text = string(value)
	case bool:
		text = strconv.FormatBool(value)
	case json.Number:
		text = value.String()
		// YAML has already turned 1.30 into 1.3, so what the user typed is lost.
		format := tag.Get("format")
		mayHaveLostZeros := format == "version" || strings.Contains(text, ".")
		takesNumber := format == "quantity" || isRateFlag(r.path, text, tag)
		if target.Kind() == reflect.String && !takesNumber && mayHaveLostZeros {
			r.addf("%s is a number, and YAML drops a number's trailing zeros (1.30 becomes 1.3); quote it", text)
			return
		}
	case encrypted:
		r.addf("is encrypted, but this setting is written to the state in plain text; set it without --secret")
		return
	default:
		r.addf("%s is not a single value; write one after the colon", describe(tree))
		return
	}
	if kind, found := misplacedSecret(text, tag); found {
		r.addf("%s holds %s, but this setting is not secret; "+
			"put the right value here, and rotate the secret if it was committed", show(text), kind.name)
		countAsSet(target)
		return
	}
	if err := parseScalar(text, target); err != nil {
		r.addf("%s %s", show(text), err)
		return
	}
	if target.Kind() == reflect.Int {
		// The later check of the range skips a 0, which it cannot tell from a key that is not set.
		checkRange(r, target, tag)
	}
}

// decodeRespelt takes a value in another spelling only where the spelling does not matter.
func decodeRespelt(r report, value respelt, target reflect.Value, tag reflect.StructTag) {
	takesNumber := target.Kind() == reflect.Int || tag.Get("format") == "quantity" || isRateFlag(r.path, value.typed, tag)
	takesSwitch := target.Kind() == reflect.Bool || tag.Get("keys") == "flag"
	switch {
	case takesNumber && octalNumber.MatchString(value.typed):
		r.addf("%s would be read in octal, as %v; remove the leading zero", value.typed, value.arrived)
	case takesNumber && value.isNumber(), takesSwitch && value.isSwitch():
		decodeScalar(r, value.arrived, target, tag)
	case target.Kind() == reflect.String && value.isSwitch():
		// Most programs read True and true alike, so the setting may well work.
		r.warnf(`%s arrives as "%v"; write that, or quote it to keep its capitals`, show(value.typed), value.arrived)
		decodeScalar(r, value.arrived, target, tag)
	case target.Kind() == reflect.String:
		r.addf("%s", value.problem())
		target.SetString(value.typed)
	default:
		decodeScalar(r, value.typed, target, tag)
	}
}

// parseScalar stores text in target. Its error completes a sentence that starts with the value.
func parseScalar(text string, target reflect.Value) error {
	trimmed := strings.TrimSpace(text)
	switch pointer := target.Addr().Interface().(type) {
	case *bool:
		switch strings.ToLower(trimmed) {
		case "true", "yes", "on":
			*pointer = true
		case "false", "no", "off":
			*pointer = false
		default:
			return errors.New("is not a switch; write true or false")
		}
	case *int:
		number, err := strconv.Atoi(trimmed)
		if err != nil {
			return errors.New("is not a whole number; write digits only, such as 3")
		}
		*pointer = number
	case *time.Duration:
		duration, err := time.ParseDuration(strings.ToLower(trimmed))
		if err != nil || duration < time.Second {
			return errors.New("is not a duration of a second or more; write a number and a unit, such as 90s, 5m or 1h")
		}
		*pointer = duration
	case *netip.Addr:
		addr, err := netip.ParseAddr(trimmed)
		if err != nil || addr.Zone() != "" {
			return errors.New("is not an IP address; write one such as 127.0.0.1")
		}
		*pointer = addr
	case *netip.Prefix:
		return parsePrefix(trimmed, pointer)
	default:
		target.SetString(text)
	}
	return nil
}

func parsePrefix(text string, target *netip.Prefix) error {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Zone() == "" {
		*target = netip.PrefixFrom(addr, addr.BitLen())
		return nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return errors.New("is not a network; write a CIDR such as 10.0.0.0/24, or one address")
	}
	if prefix != prefix.Masked() {
		return fmt.Errorf("has bits set past its mask; write %s for the network or %s for the one address",
			prefix.Masked(), prefix.Addr())
	}
	*target = prefix
	return nil
}

// describe names a value that stands in the wrong place. A long text is not repeated, since it may be a secret.
func describe(tree any) string {
	switch value := tree.(type) {
	case map[string]any:
		return "a section"
	case []any:
		return "a list"
	case bool, json.Number:
		return fmt.Sprint(value)
	case respelt:
		return describe(value.typed)
	case string:
		if len(value) <= 24 {
			return show(value)
		}
	}
	return "the text given"
}

// describeAt is [describe] for the place of a section or a map. Where that takes a secret, any text may be the secret.
func describeAt(tree any, place reflect.Type) string {
	switch tree.(type) {
	case string, json.Number, respelt:
		if takesSecret(place) {
			return "the text given"
		}
	}
	return describe(tree)
}

// takesSecret tells whether a type is a secret, a map of them, or a section with such a key of its own.
func takesSecret(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Map:
		return takesSecret(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Type.Kind() != reflect.Struct && takesSecret(field.Type) {
				return true
			}
		}
	default:
	}
	return t == reflect.TypeFor[Secret]()
}

// nearest returns the candidate that word is most likely a misspelling of, or "".
func nearest(word string, candidates []string) string {
	best, bestDistance := "", min(len(word)/3+2, 5)
	for _, candidate := range candidates {
		if len(word) > len(candidate)+bestDistance {
			continue // It cannot be near, and measuring a long word is slow.
		}
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
