package kind_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheStackThatBeganAClusterAbandonsIt(t *testing.T) {
	engines := newEngines(t)
	in := inputs(1, 1)
	require.NoError(t, resource.Abandon(t.Context(), "ours", in), "nothing was made yet")
	_, _, err := resource.Create(t.Context(), "ours", in)
	require.NoError(t, err)

	_, _, err = resource.Create(t.Context(), "theirs", in)
	require.ErrorContains(t, err, "is already there")
	require.NoError(t, resource.Abandon(t.Context(), "theirs", in))
	assert.Len(t, engines.Containers(), 2)

	require.NoError(t, resource.Abandon(t.Context(), "ours", in))
	assert.Empty(t, engines.Containers())
}
