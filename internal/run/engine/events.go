package engine

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// PreviewEvents runs a preview and returns its events. If the preview fails, it returns those that came before.
func (s *Stack) PreviewEvents(ctx context.Context, opts ...optpreview.Option) ([]apitype.EngineEvent, error) {
	stream := make(chan events.EngineEvent)
	opts = append(opts, optpreview.EventStreams(stream))
	ended := make(chan error)
	go func() {
		_, err := s.Preview(ctx, opts...)
		ended <- err
	}()

	var received []apitype.EngineEvent
	var unreadable error
	// Preview returns after the last event, but does not close the stream if the engine never starts. So the end of
	// Preview ends this loop, and the end of the stream does not.
	for {
		select {
		case event, open := <-stream:
			if !open {
				stream = nil
				continue
			}
			received = append(received, event.EngineEvent)
			if unreadable == nil {
				unreadable = event.Error
			}
		case err := <-ended:
			if err != nil {
				return received, err
			}
			return received, unreadable
		}
	}
}
