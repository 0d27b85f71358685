package fake

import (
	"cmp"
	"net/http"
	"slices"
)

type storage struct {
	UUID      string  `json:"uuid"`
	Title     string  `json:"title"`
	Labels    []label `json:"labels"`
	Zone      string  `json:"zone"`
	Size      number  `json:"size"`
	Tier      string  `json:"tier"`
	Encrypted string  `json:"encrypted"`
	Access    string  `json:"access"`
	Type      string  `json:"type"`
	State     string  `json:"state"`
}

func (s *storage) key() string     { return s.UUID }
func (s *storage) name() string    { return s.Title }
func (s *storage) labels() []label { return s.Labels }

func (a *API) routeStorages() {
	at := a.storages.byID("STORAGE")
	a.handle("POST /storage", http.StatusCreated, a.createStorage)
	for _, list := range []string{"/storage", "/storage/private", "/storage/normal"} {
		a.handle("GET "+list, http.StatusOK, a.listStorages)
	}
	a.handle("GET /storage/{id}", http.StatusOK, on(at, a.showStorage))
	a.handle("PUT /storage/{id}", http.StatusAccepted, on(at, a.updateStorage))
	a.handle("DELETE /storage/{id}", http.StatusNoContent, on(at, a.deleteStorage))
}

func (a *API) addStorage(s storage) *storage {
	s.UUID = a.newUUID("01")
	s.Access = "private"
	s.Type = "normal"
	s.State = "online"
	s.Tier = cmp.Or(s.Tier, "hdd")
	s.Encrypted = cmp.Or(s.Encrypted, "no")
	a.storages = append(a.storages, &s)
	return &s
}

func (a *API) createStorage(c *call) (any, error) {
	var request storage
	if err := c.unwrap("storage", &request); err != nil {
		return nil, err
	}
	s := a.addStorage(request)
	a.note(Create, "Storage", s.UUID)
	return a.showStorage(c, s)
}

func (a *API) listStorages(c *call) (any, error) {
	return wrap("storages", wrap("storage", selected(c, a.storages))), nil
}

func (a *API) showStorage(_ *call, s *storage) (any, error) {
	return wrap("storage", struct {
		*storage
		Servers map[string][]string `json:"servers"`
	}{s, wrap("server", a.holders(s))}), nil
}

// holders lists the servers that a storage is attached to.
func (a *API) holders(disk *storage) []string {
	ids := []string{}
	for _, s := range a.servers {
		if slices.ContainsFunc(s.devices, func(d device) bool { return d.disk == disk }) {
			ids = append(ids, s.UUID)
		}
	}
	return ids
}

func (a *API) updateStorage(c *call, s *storage) (any, error) {
	changed := *s
	if err := c.unwrap("storage", &changed); err != nil {
		return nil, err
	}
	if changed.Size < s.Size {
		return nil, refuse(http.StatusBadRequest, "SIZE_INVALID", "A storage cannot shrink.")
	}
	*s = changed
	a.note(Update, "Storage", s.UUID)
	return a.showStorage(c, s)
}

func (a *API) deleteStorage(_ *call, s *storage) (any, error) {
	if len(a.holders(s)) > 0 {
		return nil, refuse(http.StatusConflict, "STORAGE_ATTACHED", "The storage is attached to a server.")
	}
	a.storages.remove(s)
	a.note(Delete, "Storage", s.UUID)
	return nil, nil
}
