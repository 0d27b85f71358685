// Package sdk holds thin typed bindings to UpCloud's official Pulumi plugin. Types and fields have the names
// of its Go SDK, so using that instead is a change of import and no change of state. Only what Slipway sets is here.
package sdk

import (
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// These name the plugin that serves the resources.
const (
	Version     = "0.18.0"
	DownloadURL = "github://api.github.com/UpCloudLtd/pulumi-upcloud"
)

// ProviderIDPrefix and a server's UUID together are the ID by which UpCloud's cloud controller finds that server.
const ProviderIDPrefix = "upcloud:////"

// Resource is a resource of which only the ID is read.
type Resource struct{ pulumi.CustomResourceState }

// register registers a resource of a kind such as "Server", whose outputs R declares.
func register[R any, P interface {
	*R
	pulumi.Resource
}, A any](ctx *pulumi.Context, kind, name string, args *A, opts []pulumi.ResourceOption) (*R, error) {
	resource := P(new(R))
	opts = append([]pulumi.ResourceOption{pulumi.Version(Version), pulumi.PluginDownloadURL(DownloadURL)}, opts...)
	token := "upcloud:index/" + lowerFirst(kind) + ":" + kind
	if err := ctx.RegisterResource(token, name, input(reflect.ValueOf(args)), resource, opts...); err != nil {
		return nil, err
	}
	return resource, nil
}

// input turns an Args struct into a map. The key of each input is its field's name with a small first letter.
func input(v reflect.Value) pulumi.Input {
	if leaf, ok := v.Interface().(pulumi.Input); ok {
		return leaf
	}
	if v.Kind() == reflect.Slice {
		list := make(pulumi.Array, v.Len())
		for i := range list {
			list[i] = input(v.Index(i))
		}
		return list
	}
	fields := pulumi.Map{}
	for field, value := range v.Elem().Fields() {
		if !value.IsNil() {
			fields[lowerFirst(field.Name)] = input(value)
		}
	}
	return fields
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }
