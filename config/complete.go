package config

import (
	"fmt"
	"iter"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

type (
	// defaulter sets the defaults that depend on other keys. It runs before the tags are applied.
	defaulter interface{ defaults() }
	// checker reports what is wrong between keys. It runs after each key was defaulted and checked.
	checker interface{ check(r report) }
)

// complete applies defaults and checks to *section. It copies every map, list and pointer on its way, so the
// caller's own values never change.
func complete[T any](r report, section *T) {
	applyRules(r, section)
	tidy(section)
}

// applyRules is the first half of complete. Lists keep their empty entries and their order, so that a problem is
// reported with the index that the user wrote.
func applyRules[T any](r report, section *T) { completeValue(r, reflect.ValueOf(section).Elem(), "") }

// tidy is the second half of complete.
func tidy[T any](section *T) { tidyLists(reflect.ValueOf(section).Elem(), "") }

func completeValue(r report, v reflect.Value, tag reflect.StructTag) {
	switch v.Interface().(type) {
	case netip.Prefix, netip.Addr, Values:
		return
	case Secret:
		checkSecret(r, v, tag)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			clone := reflect.New(v.Type().Elem())
			clone.Elem().Set(v.Elem())
			v.Set(clone)
			completeValue(r, v.Elem(), tag)
		}
	case reflect.Struct:
		completeStruct(r, v)
	case reflect.Map:
		completeMap(r, v, tag)
	case reflect.Slice:
		clone := reflect.AppendSlice(reflect.Zero(v.Type()), v)
		v.Set(clone)
		for i := range v.Len() {
			if !v.Index(i).IsZero() {
				completeValue(r.index(i), v.Index(i), tag)
			}
		}
	case reflect.String:
		checkText(r, v, tag)
	case reflect.Int:
		if !v.IsZero() {
			checkRange(r, v, tag)
		}
	default:
	}
}

func completeStruct(r report, v reflect.Value) {
	// Enums are checked first, so that the defaults method sees them in their usual spelling.
	for field, value := range v.Fields() {
		if _, ok := field.Tag.Lookup("enum"); ok && value.Kind() == reflect.String {
			checkText(r.at(field.Tag.Get("json")), value, field.Tag)
		}
	}
	if section, ok := v.Addr().Interface().(defaulter); ok {
		section.defaults()
	}
	for field, value := range v.Fields() {
		if !field.IsExported() {
			continue
		}
		at := r.at(field.Tag.Get("json"))
		if text, ok := field.Tag.Lookup("default"); ok && value.IsZero() {
			decode(newReport(""), text, value, field.Tag)
		}
		if example, ok := field.Tag.Lookup("required"); ok && value.IsZero() && !r.valuesOnly {
			at.addf("is required; set it to %s", example)
		}
		completeValue(at, value, field.Tag)
	}
	if section, ok := v.Addr().Interface().(checker); ok && !r.valuesOnly {
		section.check(r)
	}
}

func completeMap(r report, v reflect.Value, tag reflect.StructTag) {
	if v.IsNil() {
		return
	}
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, entry := range v.Seq2() {
		at := r.at(key.String())
		if name, ok := tag.Lookup("keys"); ok {
			checkKey(at, key.String(), formats[name])
		}
		value := reflect.New(entry.Type()).Elem()
		value.Set(entry)
		completeValue(at, value, tag)
		clone.SetMapIndex(key, value)
	}
	v.Set(clone)
}

// checkKey refuses a key that its format would respell, since two keys could then become one.
func checkKey(r report, key string, check format) {
	clean, err := check(key)
	if err != nil {
		r.addf("the key %s %s", show(key), err)
	} else if clean != key {
		r.addf("the key %s is not in its usual form; write %s", show(key), show(clean))
	}
}

// checkText applies the enum and format tags, and stores the value in its usual spelling.
func checkText(r report, v reflect.Value, tag reflect.StructTag) {
	if v.String() == "" || isDeferred(v.String()) {
		return
	}
	text := strings.TrimSpace(v.String())
	if enum, ok := tag.Lookup("enum"); ok {
		allowed := strings.Split(enum, ",")
		i := slices.IndexFunc(allowed, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			r.addf("%s is not allowed; use one of: %s", show(text), strings.Join(allowed, ", "))
			return
		}
		v.SetString(allowed[i])
	}
	if name, ok := tag.Lookup("format"); ok {
		if err := checkLimits(name, text); err != nil {
			r.addf("%s %s", show(text), err)
			// No later check may try to parse it.
			v.SetString(string(Deferred))
			return
		}
		clean, err := formats[name](text)
		if err != nil {
			r.addf("%s %s", show(text), err)
			return
		}
		v.SetString(clean)
	}
}

// checkSecret is checkText for a value that no message may repeat.
func checkSecret(r report, v reflect.Value, tag reflect.StructTag) {
	name, ok := tag.Lookup("format")
	if !ok || v.IsZero() || Secret(v.String()).Sealed() {
		return
	}
	clean, err := formats[name](strings.TrimSpace(v.String()))
	if err != nil {
		r.addf("the value %s", err)
		return
	}
	v.SetString(clean)
}

func checkRange(r report, v reflect.Value, tag reflect.StructTag) {
	low, _ := strconv.ParseInt(tag.Get("min"), 10, 64)
	high, err := strconv.ParseInt(tag.Get("max"), 10, 64)
	if err != nil {
		return // The setting has no range.
	}
	if v.Int() < low || v.Int() > high {
		r.addf("%d is out of range; use %d to %d", v.Int(), low, high)
	}
}

// tidyLists removes the empty entries that a stray dash in YAML leaves. It also sorts the lists whose order means
// nothing, so that reordering one changes no resource.
func tidyLists(v reflect.Value, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			tidyLists(v.Elem(), tag)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				tidyLists(value, field.Tag)
			}
		}
	case reflect.Map:
		if v.Type() == reflect.TypeFor[Values]() {
			return
		}
		for key, entry := range v.Seq2() {
			value := reflect.New(entry.Type()).Elem()
			value.Set(entry)
			tidyLists(value, "")
			v.SetMapIndex(key, value)
		}
	case reflect.Slice:
		var kept []reflect.Value
		for _, entry := range v.Seq2() {
			if !entry.IsZero() {
				tidyLists(entry, "")
				kept = append(kept, entry)
			}
		}
		if tag.Get("order") == "any" {
			sortByText(kept)
		}
		v.Set(reflect.Append(reflect.Zero(v.Type()), kept...))
	default:
	}
}

// sortByText prints each value once, since that takes far longer than to compare two.
func sortByText(values []reflect.Value) {
	type printed struct {
		text  string
		value reflect.Value
	}
	all := make([]printed, len(values))
	for i, value := range values {
		all[i] = printed{text: fmt.Sprint(value), value: value}
	}
	slices.SortFunc(all, func(a, b printed) int { return strings.Compare(a.text, b.text) })
	for i, sorted := range all {
		values[i] = sorted.value
	}
}

// entries yields the entries of a list that are not empty. Check methods need it, because they run before tidy.
func entries[T any](list []T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i, entry := range list {
			if reflect.ValueOf(entry).IsZero() {
				continue
			}
			if !yield(i, entry) {
				return
			}
		}
	}
}
