package fake

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// Call sends a request that must succeed, as a person with the token would, and returns the reply.
func (a *API) Call(method, path, body string) string {
	a.t.Helper()
	r := httptest.NewRequestWithContext(a.t.Context(), method, version+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+account.Token)
	w := httptest.NewRecorder()
	a.serve(w, r)
	reply, err := io.ReadAll(w.Body)
	require.NoError(a.t, err)
	require.Less(a.t, w.Code, http.StatusMultipleChoices, "%s %s: %s", method, path, reply)
	return string(reply)
}

// byHand changes a server behind Pulumi's back, and returns how it is then. It adds nothing to Changes.
func (a *API) byHand(hostname string, change func(*server)) Server {
	a.t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.servers, func(s *server) bool { return s.Hostname == hostname })
	require.GreaterOrEqual(a.t, i, 0, "there is no server %s", hostname)
	s := a.servers[i]
	change(s)
	return s.snapshot()
}

// DeleteServer deletes a server with its root disk.
func (a *API) DeleteServer(hostname string) {
	deleted := a.byHand(hostname, func(s *server) {
		a.servers.remove(s)
		a.storages.remove(s.devices[0].disk)
	})
	a.tell(Delete, deleted)
}

// StopServer stops a server.
func (a *API) StopServer(hostname string) {
	changed := a.byHand(hostname, func(s *server) { s.State = stopped })
	a.tell(Stop, changed)
}

// MoveServer puts a server on another host, as UpCloud does for maintenance.
func (a *API) MoveServer(hostname string) {
	a.byHand(hostname, func(s *server) { s.host++ })
}

// LabelServer adds a label to a server.
func (a *API) LabelServer(hostname, key, value string) {
	a.byHand(hostname, func(s *server) { s.Labels.Label = append(s.Labels.Label, label{key, value}) })
}

// KeepRules removes all but the first rules of a server's firewall.
func (a *API) KeepRules(hostname string, count int) {
	a.byHand(hostname, func(s *server) { s.rules = s.rules[:count] })
}

// AttachVolume does what the storage driver does for a pod.
func (a *API) AttachVolume(hostname, title string) {
	a.byHand(hostname, func(s *server) {
		disk := a.addStorage(storage{Title: title, Zone: s.Zone, Size: 1})
		s.devices = append(s.devices, device{address: s.freeAddress("virtio"), disk: disk})
	})
}
