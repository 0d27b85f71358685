package keys

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/slipway-platform/slipway/config"
)

const hidden = "[secret]"

// text writes a setting much as a stack file would, but hides a secret. It returns "" for one that is not set.
func text(v reflect.Value) string {
	if v.IsZero() {
		return ""
	}
	v = reflect.Indirect(v)
	switch value := v.Interface().(type) {
	case config.Secret:
		return hidden
	case config.Values:
		return "{...}"
	case time.Duration:
		return durationText(value)
	}
	switch {
	case isSection(v.Type()):
		return sectionText(v)
	case v.Kind() == reflect.Slice:
		return "[" + strings.Join(entryTexts(v), ", ") + "]"
	case v.Kind() == reflect.Map:
		return namesText(v)
	}
	return fmt.Sprint(v.Interface())
}

// entryText is text for an entry of a list or a map, which is set even if it is empty.
func entryText(v reflect.Value) string { return cmp.Or(text(v), `""`) }

func entryTexts(list reflect.Value) []string {
	var texts []string
	for _, entry := range list.Seq2() {
		texts = append(texts, entryText(entry))
	}
	return texts
}

// sectionText leaves out the keys that have their defaults.
func sectionText(section reflect.Value) string {
	var keys []string
	for _, field := range keyFields(section.Type()) {
		value := text(section.FieldByIndex(field.Index))
		if value != "" && value != field.Tag.Get("default") {
			keys = append(keys, keyOf(field)+": "+value)
		}
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

// namesText gives only the names of a map's entries.
func namesText(v reflect.Value) string {
	var names []string
	for _, key := range v.MapKeys() {
		names = append(names, key.String())
	}
	slices.Sort(names)
	return "{" + strings.Join(names, ", ") + "}"
}

// durationText writes 6h0m0s as 6h.
func durationText(duration time.Duration) string {
	switch {
	case duration%time.Hour == 0:
		return strings.TrimSuffix(duration.String(), "0m0s")
	case duration%time.Minute == 0:
		return strings.TrimSuffix(duration.String(), "0s")
	}
	return duration.String()
}

// valueTexts writes a Helm value, or each entry of a list. Of a map it gives only the keys, as it may hold a password.
func valueTexts(value any) []string {
	switch value := value.(type) {
	case nil:
		return []string{"null"}
	case config.Secret:
		return []string{hidden}
	case string:
		return []string{cmp.Or(value, `""`)}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case map[string]any:
		return []string{"{" + strings.Join(slices.Sorted(maps.Keys(value)), ", ") + "}"}
	case []any:
		if len(value) == 0 {
			return []string{"[]"}
		}
		var texts []string
		for _, entry := range value {
			texts = append(texts, valueTexts(entry)...)
		}
		return texts
	}
	return []string{fmt.Sprint(value)}
}

// People also paste secrets into plain settings.
// These patterns find, by their names, those that have no known form.
var (
	secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(pass|key|psk|dsn)($|[._-])`)
	secretFlag = regexp.MustCompile(`(?i)((?:password|passwd|secret|token|key|auth)"?\s*=\s*)("[^"]*"|[^\s,]+)`)
)

func redact(value string) string {
	return secretFlag.ReplaceAllString(config.Redact(value), "${1}"+hidden)
}

// show makes one short line of the old or new values of a change.
func (c change) show(values []string) string {
	const longestLine = 160
	var shown []string
	for _, value := range values {
		shown = append(shown, c.showOne(value))
	}
	return printable(shorten(strings.Join(shown, ", "), longestLine))
}

func (c change) showOne(value string) string {
	isFreeForm := wellKnown[c.pattern] != nil || c.pattern == "gitops.variables"
	isSwitch := value == "true" || value == "false" || value == "null"
	if isFreeForm && !isSwitch && secretName.MatchString(c.entry) {
		return hidden
	}
	if lines := strings.Count(strings.TrimSpace(value), "\n") + 1; lines > 1 {
		return fmt.Sprintf("[%d lines]", lines)
	}
	const longestWord = 64
	words := strings.Fields(redact(value))
	for i, word := range words {
		words[i] = shorten(word, longestWord)
	}
	return strings.Join(words, " ")
}

// shorten cuts the middle out of a long text, since keys and images differ at their ends.
func shorten(value string, limit int) string {
	letters := []rune(value)
	if len(letters) <= limit {
		return value
	}
	head, tail := letters[:limit/2], letters[len(letters)-limit/4:]
	return string(head) + "..." + string(tail)
}

// printable keeps a terminal's escapes and line breaks out of a report.
func printable(value string) string {
	return strings.Map(func(letter rune) rune {
		if unicode.IsPrint(letter) {
			return letter
		}
		return '?'
	}, value)
}
