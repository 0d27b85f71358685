package test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIngressFollowsTheLoadBalancer(t *testing.T) {
	t.Parallel()
	describe := func(stack cloudStack) string {
		data, err := json.Marshal(planOf(t, stack.String()))
		require.NoError(t, err)
		return string(data)
	}
	const (
		tunnel  = "slipway:tunnel: {token: {secure: x}}"
		trusted = `"proxyProtocol":{"trustedIPs":["172.16.0.0/20"]}`
	)
	assert.Contains(t, describe(cloudStack{provider: "uks"}), trusted)
	withoutProxyProtocol := cloudStack{provider: "uks", upcloud: "loadBalancer: {proxyProtocol: false}"}
	assert.NotRegexp(t, "proxyProtocol|proxy_protocol", describe(withoutProxyProtocol))
	assert.NotContains(t, describe(cloudStack{provider: "uks", rest: tunnel}), `"LoadBalancer"`)
	assert.Contains(t, describe(cloudStack{}), "machines-https")
	assert.NotContains(t, describe(cloudStack{rest: tunnel}), "machines-https")
}
