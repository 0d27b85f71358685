// Package answer is the resource that waits for a URL to answer through the ingress.
package answer

import (
	"context"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Answer implements [lifecycle.Resource]. Each run requests the URL, and waits unless it answers at once.
type Answer struct {
	lifecycle.Passive[protocol.Answer, Outputs]
}

// Outputs describes the answer.
type Outputs = protocol.AnswerOutputs

type instance = lifecycle.Instance[protocol.Answer, Outputs]

// Schema keeps a secret URL secret.
func (Answer) Schema() lifecycle.Schema {
	return lifecycle.Schema{DerivedFrom: map[string]string{"answered": "url"}}
}

// Preflight checks that there is something to request.
func (Answer) Preflight(_ context.Context, in protocol.Answer) error {
	_, err := newProbe(in)
	return err
}

// Create waits.
func (Answer) Create(ctx context.Context, _ string, in protocol.Answer) (string, Outputs, error) {
	out, err := await(ctx, in)
	return "answer", out, err
}

// Inspect asks for a wait if the URL does not answer now, as after a stopped cluster was started.
func (Answer) Inspect(ctx context.Context, _ instance, next protocol.Answer) (lifecycle.Change, error) {
	probe, err := newProbe(next)
	if err != nil {
		return lifecycle.Change{}, err
	}
	var change lifecycle.Change
	if err := probe.request(ctx); err != nil {
		change.Property = "answered"
	}
	return change, nil
}

// Update waits again.
func (Answer) Update(ctx context.Context, _ instance, next protocol.Answer) (Outputs, error) {
	return await(ctx, next)
}

func await(ctx context.Context, in protocol.Answer) (Outputs, error) {
	probe, err := newProbe(in)
	if err != nil {
		return Outputs{}, err
	}
	what := probe.url + " to answer at " + probe.address
	lifecycle.Progress(ctx, "Waiting for "+what)
	err = wait.For(ctx, what, time.Duration(in.TimeoutSeconds)*time.Second, probe.request)
	return Outputs{Answered: probe.url}, err
}
