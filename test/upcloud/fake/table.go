package fake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// row is an object of the API.
type row interface {
	comparable
	// key identifies the object in a path.
	key() string
	// name is what people call it.
	name() string
}

// table holds objects in the order of their creation.
type table[T row] []T

func (t table[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, t...)) }

// find returns the object with a key. If there is none, the code of its error starts with word.
func (t table[T]) find(word, key string) (T, error) {
	for _, r := range t {
		if r.key() == key {
			return r, nil
		}
	}
	var none T
	return none, refuse(http.StatusNotFound, word+"_NOT_FOUND", "The %s %s does not exist.", strings.ToLower(word), key)
}

// byID finds the object that a path's {id} names.
func (t *table[T]) byID(word string) func(*call) (T, error) {
	return func(c *call) (T, error) { return t.find(word, c.PathValue("id")) }
}

// addUnique adds an object unless its name is taken.
func (t *table[T]) addUnique(r T) error {
	if slices.ContainsFunc(*t, func(other T) bool { return other.name() == r.name() }) {
		return refuse(http.StatusBadRequest, "DUPLICATE_RESOURCE", "The name %s is already in use.", r.name())
	}
	*t = append(*t, r)
	return nil
}

func (t *table[T]) remove(r T) {
	*t = slices.DeleteFunc(*t, func(other T) bool { return other == r })
}

func (t table[T]) describe(kind string) []string {
	var lines []string
	for _, r := range t {
		lines = append(lines, kind+" "+r.name())
	}
	return lines
}

// identity is what most objects have.
type identity struct {
	UUID   string  `json:"uuid"`
	Name   string  `json:"name"`
	Labels []label `json:"labels"`
}

func (i identity) key() string     { return i.UUID }
func (i identity) name() string    { return i.Name }
func (i identity) labels() []label { return i.Labels }

// part is an object that its parent knows by name.
type part struct {
	Name string `json:"name"`
}

func (p part) key() string  { return p.Name }
func (p part) name() string { return p.Name }

type reference struct {
	UUID string `json:"uuid"`
}

type label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// wrappedLabels is how servers and their groups spell labels.
type wrappedLabels struct {
	Label []label `json:"label"`
}

// selected applies a list call's filters, label=KEY and label=KEY=VALUE, and then its offset and limit.
func selected[T interface{ labels() []label }](c *call, all []T) []T {
	query := c.URL.Query()
	found := append([]T{}, all...)
	for _, filter := range query["label"] {
		matches := func(l label) bool { return filter == l.Key || filter == l.Key+"="+l.Value }
		found = slices.DeleteFunc(found, func(r T) bool { return !slices.ContainsFunc(r.labels(), matches) })
	}
	offset, _ := strconv.Atoi(query.Get("offset"))
	found = found[min(max(offset, 0), len(found)):]
	limit, _ := strconv.Atoi(query.Get("limit"))
	if limit > 0 {
		found = found[:min(limit, len(found))]
	}
	return found
}

// number reads both 4 and "4", since the older services take either.
type number int

func (n *number) UnmarshalJSON(data []byte) error {
	value, err := strconv.Atoi(strings.Trim(string(data), `"`))
	*n = number(value)
	return err
}

// newUUID starts with the two digits by which UpCloud tells kinds apart.
func (a *API) newUUID(prefix string) string {
	a.serial++
	return fmt.Sprintf("%s%06x-0000-4000-8000-%012x", prefix, a.serial, a.serial)
}

// The states of the newer services. A reply that starts a change says pending, and the next one running.
const (
	pending = "pending"
	running = "running"
)

// below finds the child that a path's wildcard names.
func below[P any, T row](
	parentAt func(*call) (P, error),
	wildcard string,
	children func(P) table[T],
) func(*call) (T, error) {
	return func(c *call) (T, error) {
		parent, err := parentAt(c)
		if err != nil {
			var none T
			return none, err
		}
		return children(parent).find("RESOURCE", c.PathValue(wildcard))
	}
}

// update merges a request into a child.
func update[T interface{ id() string }](a *API, kind string) func(*call, T) (any, error) {
	return func(c *call, child T) (any, error) {
		if err := c.decode(child); err != nil {
			return nil, err
		}
		a.note(Update, kind, child.id())
		return child, nil
	}
}

// resettableText is emptied by null, which is how the client switches such a setting off.
type resettableText string

func (r *resettableText) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	*r = resettableText(text)
	return err
}
