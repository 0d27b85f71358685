package drift

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// The API server notes in each object's managedFields who last wrote each field. This file reads those notes.

// role is what sort of writer a field manager is.
type role int

const (
	// stranger is any other writer. What it changes is drift, and what it adds is not.
	stranger role = iota
	// person is a tool for edits by hand. What it changes or adds is drift.
	person
	// installer is the stack itself. If its field differs from the manifest, the API server or a webhook did that.
	installer
	// controller keeps its fields up to date, and would write them again.
	controller
)

// helmManager is the name under which the Helm inside Pulumi's Kubernetes plugin writes.
const helmManager = "pulumi-resource-kubernetes"

var (
	installerName = regexp.MustCompile(`^(pulumi-|slipway)`)
	// Lens writes as node-fetch, and a dashboard in a browser as Mozilla.
	personName = regexp.MustCompile(`^(kubectl.*|oc|helm|k9s|curl|node-fetch|Mozilla|dashboard|headlamp.*)$`)
	// Kubebuilder calls a controller's program manager. The last two are those of AKS and Istio.
	controllerName = regexp.MustCompile(
		`controller|operator|injector|autoscaler|^(manager|admissionsenforcer|pilot-discovery)$`)
)

func roleOf(manager string) role {
	switch {
	case installerName.MatchString(manager):
		return installer
	case personName.MatchString(manager):
		return person
	case controllerName.MatchString(manager):
		return controller
	}
	return stranger
}

// fieldSet is a tree in the format FieldsV1. A key is f:NAME for a map's field, k:JSON for the item of a list that has
// those fields, or v:JSON for the item with that value. An empty set stands for a whole value.
type fieldSet map[string]fieldSet

// owner is a field manager's share of a value.
type owner struct {
	role   role
	fields fieldSet
}

// owners are the managers that own a value, or something in it.
type owners []owner

func ownersOf(live *unstructured.Unstructured) (owners, error) {
	var all owners
	for _, entry := range live.GetManagedFields() {
		if entry.FieldsV1 == nil || entry.Subresource == "status" {
			continue
		}
		var fields fieldSet
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields); err != nil {
			return nil, fmt.Errorf("reading its managedFields: %w", err)
		}
		all = append(all, owner{role: roleOf(entry.Manager), fields: fields})
	}
	return all, nil
}

// withStrangersAsPeople counts what strangers added as drift too.
func (o owners) withStrangersAsPeople() owners {
	recast := slices.Clone(o)
	for i := range recast {
		if recast[i].role == stranger {
			recast[i].role = person
		}
	}
	return recast
}

// ofField returns the owners of a map's field.
func (o owners) ofField(name string) owners {
	var inner owners
	for _, outer := range o {
		if fields, found := outer.fields["f:"+name]; found {
			inner = append(inner, owner{role: outer.role, fields: fields})
		}
	}
	return inner
}

// ofItem returns the owners of a list's item.
func (o owners) ofItem(item any) owners {
	var inner owners
	for _, outer := range o {
		for key, fields := range outer.fields {
			if identity, isItem := identityIn(key); isItem && hasIdentity(item, identity) {
				inner = append(inner, owner{role: outer.role, fields: fields})
			}
		}
	}
	return inner
}

// listKeys tells whether a list's items are owned one by one, and names the fields that tell them apart.
func (o owners) listKeys() (names []string, byItem bool) {
	for _, outer := range o {
		for key := range outer.fields {
			if identity, isItem := identityIn(key); isItem {
				fields, _ := identity.(map[string]any)
				return slices.Collect(maps.Keys(fields)), true
			}
		}
	}
	return nil, false
}

// identityIn decodes the key of a list's item.
func identityIn(key string) (identity any, isItem bool) {
	sort, text, _ := strings.Cut(key, ":")
	if sort != "k" && sort != "v" {
		return nil, false
	}
	err := json.Unmarshal([]byte(text), &identity)
	return identity, err == nil
}

// hasIdentity tells whether an item has the fields of an identity or, if that is no map, equals it.
func hasIdentity(item, identity any) bool {
	keys, isMap := identity.(map[string]any)
	if !isMap {
		return reflect.DeepEqual(item, identity)
	}
	fields, _ := item.(map[string]any)
	for name, value := range keys {
		if !reflect.DeepEqual(fields[name], value) {
			return false
		}
	}
	return true
}

// areAll tells whether there are owners, and each has one of the roles.
func (o owners) areAll(roles ...role) bool {
	hasOtherRole := func(one owner) bool { return !slices.Contains(roles, one.role) }
	return len(o) > 0 && !slices.ContainsFunc(o, hasOtherRole)
}

// ownWhole tells whether the owners wrote the value as a whole, and not field by field.
func (o owners) ownWhole() bool {
	return !slices.ContainsFunc(o, func(one owner) bool { return len(one.fields) > 0 })
}
