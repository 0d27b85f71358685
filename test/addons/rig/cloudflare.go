//go:build addons && linux

package rig

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"
)

const cloudflareHost = "api.cloudflare.com"

var cloudflareAddress = netip.MustParseAddrPort("203.0.113.80:443")

// Cloudflare stands in for the four calls of Cloudflare's API that cert-manager makes. Its records go to the test's
// DNS server, where pebble looks for them.
type Cloudflare struct {
	// Token is the only one that it accepts.
	Token string

	zone    string
	mutex   sync.Mutex
	records []cloudflareItem
	created int
}

// cloudflareItem is a zone or a TXT record.
type cloudflareItem struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Content string `json:"content,omitempty"`
}

type cloudflareError struct {
	Message string `json:"message"`
}

type cloudflareAnswer struct {
	Success bool              `json:"success"`
	Errors  []cloudflareError `json:"errors"`
	Result  []cloudflareItem  `json:"result"`
}

// StartCloudflare starts an API that has one zone. Pods that start later trust it under Cloudflare's name.
func (r *Rig) StartCloudflare(dns DNS, zone string) *Cloudflare {
	r.t.Helper()
	api := &Cloudflare{Token: rand.Text(), zone: zone}
	routes := http.NewServeMux()
	routes.Handle("GET /client/v4/zones", api.call(api.findZone))
	routes.Handle("GET /client/v4/zones/zone-id/dns_records", api.call(api.findRecords))
	routes.Handle("POST /client/v4/zones/zone-id/dns_records", api.call(api.addRecord))
	routes.Handle("DELETE /client/v4/zones/zone-id/dns_records/{id}", api.call(api.deleteRecord))

	certificate, key, err := cert.GenerateSelfSignedCertKey(cloudflareHost, nil, nil)
	require.NoError(r.t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(r.t, err)
	server := httptest.NewUnstartedServer(routes)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	r.t.Cleanup(server.Close)
	r.Publish(cloudflareAddress, server.Listener.Addr().String())
	dns.Point(cloudflareHost, cloudflareAddress.Addr().String())

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.trusted += string(certificate)
	return api
}

// Records counts the records that were ever created, and those that are still there.
func (c *Cloudflare) Records() (created, left int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.created, len(c.records)
}

// call checks the token, runs one call at a time and wraps its result as the API does.
func (c *Cloudflare) call(handle func(*http.Request) ([]cloudflareItem, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		var answer cloudflareAnswer
		err := errors.New("invalid access token")
		if request.Header.Get("Authorization") == "Bearer "+c.Token {
			answer.Result, err = handle(request)
		}
		answer.Success = err == nil
		if err != nil {
			answer.Errors = []cloudflareError{{err.Error()}}
			w.WriteHeader(http.StatusBadRequest)
		}
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (c *Cloudflare) findZone(request *http.Request) ([]cloudflareItem, error) {
	return named(request, []cloudflareItem{{ID: "zone-id", Name: c.zone}}), nil
}

func (c *Cloudflare) findRecords(request *http.Request) ([]cloudflareItem, error) {
	return named(request, c.records), nil
}

// named keeps the items that the request's query names.
func named(request *http.Request, items []cloudflareItem) []cloudflareItem {
	name := request.URL.Query().Get("name")
	return slices.DeleteFunc(slices.Clone(items), func(item cloudflareItem) bool { return item.Name != name })
}

func (c *Cloudflare) addRecord(request *http.Request) ([]cloudflareItem, error) {
	var record cloudflareItem
	if err := json.NewDecoder(request.Body).Decode(&record); err != nil {
		return nil, err
	}
	record.ID = rand.Text()
	c.records = append(c.records, record)
	c.created++
	return nil, c.publish(request.Context(), record.Name)
}

func (c *Cloudflare) deleteRecord(request *http.Request) ([]cloudflareItem, error) {
	index := slices.IndexFunc(c.records, func(record cloudflareItem) bool { return record.ID == request.PathValue("id") })
	if index < 0 {
		return nil, errors.New("record does not exist")
	}
	name := c.records[index].Name
	c.records = slices.Delete(c.records, index, index+1)
	return nil, c.publish(request.Context(), name)
}

// publish sets all records of a name, since the DNS server cannot remove just one.
func (c *Cloudflare) publish(ctx context.Context, name string) error {
	err := changeDNS(ctx, "clear-txt", dnsChange{Host: name + "."})
	for _, record := range c.records {
		if record.Name == name {
			err = errors.Join(err, changeDNS(ctx, "set-txt", dnsChange{Host: name + ".", Value: record.Content}))
		}
	}
	return err
}
