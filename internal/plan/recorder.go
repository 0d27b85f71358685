package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// recorder stands in for the engine. It records what the program registers, and answers with made-up outputs.
type recorder struct {
	stack Stack
	// isNew is that of RunDeployed. It is nil for a stack that is not up.
	isNew func(Resource) bool
	// guessed tells that the program got an empty answer where the engine would have given a real one.
	guessed atomic.Bool

	// mu guards the fields below, as the SDK registers resources concurrently.
	mu        sync.Mutex
	resources []Resource
	// hasNewOutputs has an entry for each URN that was registered.
	hasNewOutputs map[string]bool
	addresses     fakeAddresses
	warnings      []string
	refusals      []Refusal
}

func newRecorder(stack Stack, isNew func(Resource) bool) *recorder {
	return &recorder{
		stack:         stack,
		isNew:         isNew,
		hasNewOutputs: map[string]bool{},
		addresses:     fakeAddresses{},
		warnings:      []string{},
	}
}

func (r *recorder) isDeployed() bool { return r.isNew != nil }

// runProgram turns a panic into an error. Pulumi's Require functions panic, as does code that indexes an empty answer.
func (r *recorder) runProgram(ctx *pulumi.Context, program pulumi.RunFunc) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = recovered(cause)
		}
	}()
	ctx.Log = recordingLog{Log: ctx.Log, recorder: r}
	if err := allowUnknownSecrets(ctx, r.stack.Tables); err != nil {
		return err
	}
	return program(ctx)
}

// NewResource records a resource, and returns its made-up ID and outputs.
func (r *recorder) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.RegisterRPC == nil {
		return args.ID, r.read(args), nil
	}
	recorded, err := r.describe(args)
	if err != nil {
		return "", nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if _, seen := r.hasNewOutputs[recorded.URN]; seen {
		return "", nil, fmt.Errorf("two resources have the URN %s; give one another name", recorded.URN)
	}
	recorded.Inputs, err = r.inputsOf(args)
	if err != nil {
		return "", nil, err
	}
	r.resources = append(r.resources, recorded)

	if !r.isDeployed() {
		r.hasNewOutputs[recorded.URN] = false
		id, outputs := firstOutputs(r.stack.Tables, recorded, args.Inputs)
		return id, outputs, nil
	}
	isNew := r.isNew(recorded)
	r.hasNewOutputs[recorded.URN] = isNew
	symbols := Symbols{resource: recorded, isNew: isNew, addresses: r.addresses}
	id, outputs := deployedOutputs(r.stack.Tables, symbols, args.Inputs)
	return id, outputs, nil
}

// read answers for a resource that the program only reads, such as a stack reference.
func (r *recorder) read(args pulumi.MockResourceArgs) resource.PropertyMap {
	r.guessed.Store(true)
	// With this empty object, the SDK takes each output of a stack reference for unknown.
	state := resource.PropertyMap{"outputs": resource.NewProperty(resource.PropertyMap{})}
	maps.Copy(state, args.Inputs)
	return state
}

// describe returns a resource without its inputs.
func (r *recorder) describe(args pulumi.MockResourceArgs) (Resource, error) {
	request := args.RegisterRPC
	dependencies := append([]string{}, request.GetDependencies()...)
	slices.Sort(dependencies)
	// Mocks do not build the children of a component that a plugin implements. So it counts as one resource, whose
	// inputs are compared, and not as a mere group.
	isGroup := !args.Custom && !request.GetRemote()
	described := Resource{
		URN:       r.urnOf(args),
		Type:      args.TypeToken,
		Name:      args.Name,
		DependsOn: slices.Compact(dependencies),
		Options: Options{
			Component:        isGroup,
			Parent:           request.GetParent(),
			Provider:         providerURN(args.Provider),
			DeletedWith:      request.GetDeletedWith(),
			IgnoreChanges:    request.GetIgnoreChanges(),
			SecretOutputs:    request.GetAdditionalSecretOutputs(),
			ReplaceOnChanges: request.GetReplaceOnChanges(),
			Protect:          request.GetProtect(),
			RetainOnDelete:   request.GetRetainOnDelete(),
		},
	}
	trigger := request.GetReplacementTrigger().AsInterface()
	if trigger == nil {
		return described, nil
	}
	text, err := json.Marshal(trigger)
	if err != nil {
		return Resource{}, err
	}
	described.Options.ReplacementTrigger = string(text)
	return described, nil
}

func (r *recorder) urnOf(args pulumi.MockResourceArgs) string {
	var parentType tokens.Type
	parent := resource.URN(args.RegisterRPC.GetParent())
	if parent != "" && parent.QualifiedType() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	stack := tokens.QName(r.stack.Name)
	project := tokens.PackageName(r.stack.Project)
	return string(resource.NewURN(stack, project, parentType, tokens.Type(args.TypeToken), args.Name))
}

// providerURN cuts the ID off a reference to a provider, which has the form URN::ID.
func providerURN(reference string) string {
	end := strings.LastIndex(reference, "::")
	if end < 0 {
		return ""
	}
	return reference[:end]
}

// inputsOf decodes the request itself, because args.Inputs has lost the unknown values.
func (r *recorder) inputsOf(args pulumi.MockResourceArgs) (map[string]any, error) {
	request := args.RegisterRPC
	options := plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, SkipNulls: true}
	properties, err := plugin.UnmarshalProperties(request.GetObject(), options)
	if err != nil {
		return nil, err
	}
	inputs := map[string]any{}
	for key, value := range properties {
		sources := request.GetPropertyDependencies()[string(key)].GetUrns()
		fromNew := slices.ContainsFunc(sources, func(urn string) bool { return r.hasNewOutputs[urn] })
		inputs[string(key)] = r.withPlaceholders(value, fromNew)
	}
	return inputs, nil
}

// withPlaceholders turns an input into a JSON value without secrets and unknown values. fromNew tells that the input
// comes from a new resource, so that an unknown value must differ from that of the base.
func (r *recorder) withPlaceholders(input resource.PropertyValue, fromNew bool) any {
	return input.MapRepl(nil, func(value resource.PropertyValue) (any, bool) {
		switch {
		case value.IsString():
			return r.addresses.toSymbols(value.StringValue()), true
		case value.IsSecret() && r.isDeployed():
			return digested(r.withPlaceholders(value.SecretValue().Element, fromNew)), true
		case value.IsSecret():
			return Secret, true
		case value.IsComputed() && fromNew:
			return "[new, and unknown]", true
		case value.IsComputed():
			return Unknown, true
		}
		return nil, false
	})
}

// Call answers the functions that a cloud's table lists. Any other gets an empty answer.
func (r *recorder) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	var outputs []string
	if table := r.stack.Tables.Of(args.Token); table != nil {
		outputs = table.Lookups[args.Token]
	}
	if len(outputs) == 0 {
		r.guessed.Store(true)
	}
	// With the symbol of the ID that was looked up, the answer changes when that resource is replaced.
	value := resource.NewProperty(Unknown)
	if id := args.Args["id"]; r.isDeployed() && id.IsString() {
		value = id
	}
	answer := resource.PropertyMap{}
	for _, name := range outputs {
		answer[resource.PropertyKey(name)] = value
	}
	return answer, nil
}

func (r *recorder) addWarning(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, message)
}

func (r *recorder) addRefusal(refusal Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusals = append(r.refusals, refusal)
}

// recordingLog keeps the warnings that the SDK's mock engine would drop.
type recordingLog struct {
	pulumi.Log
	recorder *recorder
}

func (l recordingLog) Warn(message string, _ *pulumi.LogArgs) error {
	l.recorder.addWarning(message)
	return nil
}
