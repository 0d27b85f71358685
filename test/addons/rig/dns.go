//go:build addons && linux

package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// resolver is where pods and pebble ask for every name that is not a Service's.
var resolver = netip.MustParseAddrPort("203.0.113.53:53")

// dnsManagement is fixed, since the test has the network to itself.
const dnsManagement = "127.0.0.1:8055"

// DNS is pebble's test server, which stands for public DNS. It knows only the records that it is given.
type DNS struct{ rig *Rig }

// StartDNS starts the server.
func (r *Rig) StartDNS() DNS {
	r.t.Helper()
	require.NoError(r.t, r.claim(resolver.Addr()))
	harness.Start(r.t, nil, r.PebbleDNS, "-dnsserver="+resolver.String(), "-management="+dnsManagement,
		"-defaultIPv4=", "-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01=", "-doh=")
	return DNS{r}
}

// Point gives a name an address.
func (d DNS) Point(name, address string) {
	d.rig.t.Helper()
	Eventually(d.rig.t, "the DNS server", func(ctx context.Context) error {
		return changeDNS(ctx, "add-a", dnsChange{Host: name + ".", Addresses: []string{address}})
	})
}

type dnsChange struct {
	Host      string   `json:"host"`
	Addresses []string `json:"addresses,omitempty"`
	Value     string   `json:"value,omitempty"`
}

func changeDNS(ctx context.Context, action string, change dnsChange) error {
	body, err := json.Marshal(change)
	if err != nil {
		return err
	}
	url := "http://" + dnsManagement + "/" + action
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}
