package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/opthistory"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// PartialUpdate is the message of an update that leaves resources out, and so does not deploy all of its config.
const PartialUpdate = "Slipway updates a part of the stack"

// ErrNoUpdate tells that the backend knows of no update that deployed the whole stack.
var ErrNoUpdate = errors.New("the backend's history has no update that succeeded")

const (
	historyPageSize = 20
	// maxHistoryPages bounds the search, since a bucket's history is a file for each run.
	maxHistoryPages = 25
)

// readHistoryKey marks the context of a command that wants the real history.
type readHistoryKey struct{}

// DeployedConfig returns the config of the last update that succeeded, with secrets decrypted. Every backend records
// it for every update, whichever program ran that.
func (s *Stack) DeployedConfig(ctx context.Context) (auto.ConfigMap, error) {
	ctx = context.WithValue(ctx, readHistoryKey{}, true)
	for page := range maxHistoryPages {
		updates, err := s.History(ctx, historyPageSize, page+1, opthistory.ShowSecrets(false))
		if err != nil {
			return nil, fmt.Errorf("reading the history: %s", Cause(err))
		}
		for i, update := range updates {
			if update.Result != string(apitype.SucceededResult) {
				continue
			}
			if update.Kind == string(apitype.DestroyUpdate) {
				return nil, ErrNoUpdate
			}
			if update.Kind == string(apitype.UpdateUpdate) && update.Message != PartialUpdate {
				return s.decryptedConfig(ctx, update, page*historyPageSize+i)
			}
		}
		if len(updates) < historyPageSize {
			break
		}
	}
	return nil, ErrNoUpdate
}

// decryptedConfig reads an update again if it has secrets, because the history leaves out each key that holds one.
// The newest update has the position 0.
func (s *Stack) decryptedConfig(ctx context.Context, update auto.UpdateSummary, position int) (auto.ConfigMap, error) {
	hasSecrets := false
	for _, value := range update.Config {
		hasSecrets = hasSecrets || value.Secret
	}
	if !hasSecrets {
		return update.Config, nil
	}
	again, err := s.History(ctx, 1, position+1, opthistory.ShowSecrets(true))
	if err != nil {
		// The error may quote the output, which has the secrets.
		return nil, errors.New("the secrets in the backend's history cannot be read")
	}
	if len(again) != 1 || again[0].StartTime != update.StartTime {
		return nil, errors.New("another run has changed the backend's history")
	}
	return again[0].Config, nil
}
