package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// ErrPending tells that the state was not saved, because Pulumi would have dropped its pending operations.
var ErrPending = errors.New("the state has pending operations")

// State is the stack's state with its secrets decrypted, to be edited and saved.
type State struct {
	// Resources may be appended to. Of those that were there, [Stack.Save] takes only InitErrors, RetainOnDelete and
	// CustomTimeouts.
	Resources []apitype.ResourceV3
	// Pending lists the steps that a run has begun and not ended. It must be emptied before the state is saved.
	Pending []apitype.OperationV2

	export apitype.UntypedDeployment
}

// State reads the state.
func (s *Stack) State(ctx context.Context) (*State, error) {
	export, err := s.Export(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the state: %s", Cause(err))
	}
	var deployment apitype.DeploymentV3
	if err := json.Unmarshal(export.Deployment, &deployment); err != nil {
		return nil, err
	}
	return &State{Resources: deployment.Resources, Pending: deployment.PendingOperations, export: export}, nil
}

// Save replaces the state. An interrupt does not stop it, since that would leave the stack locked.
func (s *Stack) Save(ctx context.Context, state *State) error {
	if len(state.Pending) > 0 {
		return ErrPending
	}
	export := state.export
	var err error
	export.Deployment, err = state.encode()
	if err != nil {
		return err
	}
	return Failed("saving the state", s.Import(context.WithoutCancel(ctx), export))
}

// Import replaces the state by an export. Unlike the Automation API, it puts no decrypted secret into a file.
func (s *Stack) Import(ctx context.Context, export apitype.UntypedDeployment) error {
	data, err := json.Marshal(export)
	if err != nil {
		return err
	}
	return s.run(ctx, bytes.NewReader(data), "stack", "import")
}

// jsonObject keeps the fields that a later engine writes and this SDK does not know.
type jsonObject map[string]json.RawMessage

func (s *State) encode() (json.RawMessage, error) {
	var deployment jsonObject
	if err := json.Unmarshal(s.export.Deployment, &deployment); err != nil {
		return nil, err
	}
	var original struct{ Resources []jsonObject }
	if err := json.Unmarshal(s.export.Deployment, &original); err != nil {
		return nil, err
	}
	var resources []jsonObject
	typed, err := json.Marshal(s.Resources)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(typed, &resources); err != nil {
		return nil, err
	}
	for i, kept := range original.Resources {
		for _, field := range []string{"initErrors", "retainOnDelete", "customTimeouts"} {
			delete(kept, field)
			if value, isSet := resources[i][field]; isSet {
				kept[field] = value
			}
		}
		resources[i] = kept
	}
	deployment["resources"], err = json.Marshal(resources)
	if err != nil {
		return nil, err
	}
	delete(deployment, "pending_operations")
	return json.Marshal(deployment)
}

// CheckIdle fails if another run has the stack's lock. The pending operations of an idle stack are a killed run's.
// The check may take pending updates and deletes out of the state.
func (s *Stack) CheckIdle(ctx context.Context) error {
	if s.options.Local {
		if locks, _ := os.ReadDir(s.files.locks()); len(locks) == 0 {
			return nil
		}
	}
	// No command only tries the lock. A refresh that matches no resource does the least besides.
	_, err := s.Refresh(ctx, optrefresh.Target([]string{"**::no resource has this name"}))
	return Failed("taking the stack's lock", err)
}

// MayHold is false only if it is certain that the state has no field and no text like this one. It is quick, and
// tells only for a local stack.
func (s *Stack) MayHold(word string) bool {
	if !s.options.Local {
		return true
	}
	data, err := os.ReadFile(s.files.state())
	return err != nil || bytes.Contains(data, []byte(`"`+word+`"`))
}
