package cluster_test

import (
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// engine stands in for Pulumi's engine in an `up`. Unlike a plan, it keeps the values of secrets.
type engine struct {
	mu sync.Mutex
	// registered is by type and name, with a space between them.
	registered map[string]pulumi.MockResourceArgs
}

// up runs a program in which each resource's ID is its name, and its outputs are its inputs.
func up(program pulumi.RunFunc) (*engine, error) {
	mocks := &engine{registered: map[string]pulumi.MockResourceArgs{}}
	err := pulumi.RunErr(program, pulumi.WithMocks("slipway", "test", mocks))
	return mocks, err
}

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.registered[args.TypeToken+" "+args.Name] = args
	outputs := args.Inputs.Copy()
	if login, isHost := args.Inputs["login"]; isHost {
		outputs["route"] = login
	}
	return args.Name, outputs, nil
}

func (*engine) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

// inputs returns the inputs of every resource.
func (e *engine) inputs() map[string]resource.PropertyMap {
	all := map[string]resource.PropertyMap{}
	for key, args := range e.registered {
		all[key] = args.Inputs
	}
	return all
}
