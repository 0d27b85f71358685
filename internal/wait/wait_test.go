package wait_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/wait"
)

func TestDeadlineNamesTheLastRealAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		err := wait.For(t.Context(), "the kettle", time.Minute, func(ctx context.Context) error {
			tries++
			if tries <= 3 {
				return fmt.Errorf("%d degrees", tries*10)
			}
			<-ctx.Done()
			return ctx.Err()
		})
		assert.EqualError(t, err, "waited 1m0s for the kettle; last seen: 30 degrees")
	})
}
