package ingress

// proxyNetworks lists the networks whose load balancers put the client's address in a PROXY header.
func (b builder) proxyNetworks() []string {
	var networks []string
	for _, network := range b.Settings.ProxyProtocolFrom {
		networks = append(networks, network.String())
	}
	return networks
}

// usesProxyProtocol tells whether connections start with a PROXY header.
func (b builder) usesProxyProtocol() bool { return len(b.Settings.ProxyProtocolFrom) > 0 }

// trustsPods tells whether pods may name the client's address in X-Forwarded-For.
func (b builder) trustsPods() bool { return b.BehindTunnel && b.Cluster.PodCIDR.IsValid() }
