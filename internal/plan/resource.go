package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// Resource is one resource or component of the program. Users' tools read its JSON form, so that must stay as it is.
type Resource struct {
	URN  string `json:"urn"`
	Type string `json:"type"`
	Name string `json:"name"`
	// Inputs are named as the plugin's schema names them. Secrets and unknown values are placeholders.
	Inputs    map[string]any `json:"inputs"`
	DependsOn []string       `json:"dependsOn"`

	// Options tells how the program registered the resource.
	Options Options `json:"-"`
}

// The placeholders in a resource's inputs.
const (
	Secret  = "[secret]"
	Unknown = "[unknown]"
)

// Options are the resource options that matter to a reader of the plan. Other resources are named by their URNs.
// The field names are part of a snapshot, so they must stay as they are.
type Options struct {
	Component        bool
	Parent           string
	Provider         string
	DeletedWith      string
	IgnoreChanges    []string
	SecretOutputs    []string
	ReplaceOnChanges []string
	Protect          bool
	RetainOnDelete   bool
	// ReplacementTrigger is the value of that option as JSON, or empty.
	ReplacementTrigger string `json:",omitempty"`
}

// Package is the first part of the type, which names the plugin, such as kubernetes.
func (r Resource) Package() string { return packageOf(r.Type) }

// Kind is the last part of the type, such as Deployment.
func (r Resource) Kind() string { return tokens.Type(r.Type).Name().String() }

// Class is the type without its module, such as kubernetes:Deployment. It is the same for all versions of an API.
func (r Resource) Class() string { return r.Package() + ":" + r.Kind() }

// Inputs decodes a resource's inputs into a struct. A field whose value is a placeholder of another type stays zero.
func Inputs[T any](r Resource) T {
	var value T
	// Inputs are plain JSON values, so only a placeholder can cause an error, and the other fields are still decoded.
	data, _ := json.Marshal(r.Inputs)
	_ = json.Unmarshal(data, &value)
	return value
}

// SortByURN gives resources the order that plans and reports have.
func SortByURN(resources []Resource) {
	slices.SortFunc(resources, func(a, b Resource) int { return cmp.Compare(a.URN, b.URN) })
}
