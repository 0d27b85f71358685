package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// device is a storage that is attached to a server.
type device struct {
	address string
	disk    *storage
}

type deviceRequest struct {
	storage
	Action  string `json:"action"`
	Address string `json:"address"`
	Storage string `json:"storage"`
}

type deviceView struct {
	Address   string `json:"address"`
	Type      string `json:"type"`
	BootDisk  string `json:"boot_disk"`
	Storage   string `json:"storage"`
	Title     string `json:"storage_title"`
	Size      number `json:"storage_size"`
	Tier      string `json:"storage_tier"`
	Encrypted string `json:"storage_encrypted"`
}

type networking struct {
	Interfaces struct {
		Interface []*networkInterface `json:"interface"`
	} `json:"interfaces"`
}

type networkInterface struct {
	Index             int    `json:"index"`
	Type              string `json:"type"`
	Network           string `json:"network"`
	MAC               string `json:"mac"`
	Bootable          string `json:"bootable"`
	SourceIPFiltering string `json:"source_ip_filtering"`
	IPAddresses       struct {
		IPAddress [1]ipAddress `json:"ip_address"`
	} `json:"ip_addresses"`
}

type ipAddress struct {
	Address string `json:"address"`
	Family  string `json:"family"`
	// Floating must be there, or the plugin sees a changed interface and restarts the server in every run.
	Floating string `json:"floating"`
}

func (n *networkInterface) ip() *ipAddress { return &n.IPAddresses.IPAddress[0] }

func (s *server) isOn(n *network) bool {
	return slices.ContainsFunc(s.interfaces, func(nic *networkInterface) bool { return nic.Network == n.UUID })
}

func (s *server) deviceViews() []deviceView {
	var views []deviceView
	for _, d := range s.devices {
		views = append(views, deviceView{
			Address:   d.address,
			Type:      "disk",
			BootDisk:  "0",
			Storage:   d.disk.UUID,
			Title:     d.disk.Title,
			Size:      d.disk.Size,
			Tier:      d.disk.Tier,
			Encrypted: d.disk.Encrypted,
		})
	}
	return views
}

func (a *API) routeDevices() {
	at := a.servers.byID("SERVER")
	a.handle("POST /server/{id}/storage/attach", http.StatusOK, on(at, a.attachStorage))
	a.handle("POST /server/{id}/storage/detach", http.StatusOK, on(at, a.detachStorage))
	a.handle("POST /server/{id}/networking/interface", http.StatusCreated, on(at, a.createInterface))
	a.handle("PUT /server/{id}/networking/interface/{index}", http.StatusOK, on(at, a.updateInterface))
	a.handle("DELETE /server/{id}/networking/interface/{index}", http.StatusNoContent, on(at, a.deleteInterface))
}

// addDevices gives a new server its disks. If one is refused, the root disk does not stay behind.
func (a *API) addDevices(s *server, devices []deviceRequest) error {
	before := a.storages
	for _, d := range devices {
		err := a.addDevice(s, d)
		if err != nil {
			a.storages = before
			return err
		}
	}
	return nil
}

func (a *API) addDevice(s *server, d deviceRequest) error {
	if d.Action == "clone" {
		title, known := a.Account.Template(d.Storage)
		if !known {
			return refuse(http.StatusBadRequest, "STORAGE_INVALID", "The storage %s is invalid.", d.Storage)
		}
		s.template = title
		d.Zone = s.Zone
		d.Storage = a.addStorage(d.storage).UUID
	}
	disk, err := a.storages.find("STORAGE", d.Storage)
	if err != nil {
		return err
	}
	if len(a.holders(disk)) > 0 {
		return refuse(http.StatusConflict, "STORAGE_ATTACHED", "The storage is attached to a server.")
	}
	s.devices = append(s.devices, device{address: s.freeAddress(cmp.Or(d.Address, "virtio")), disk: disk})
	return nil
}

// freeAddress completes an address that names only the bus.
func (s *server) freeAddress(bus string) string {
	if strings.Contains(bus, ":") {
		return bus
	}
	for position := 0; ; position++ {
		address := fmt.Sprintf("%s:%d", bus, position)
		if !slices.ContainsFunc(s.devices, func(d device) bool { return d.address == address }) {
			return address
		}
	}
}

func (a *API) attachStorage(c *call, s *server) (any, error) {
	var d deviceRequest
	if err := c.unwrap("storage_device", &d); err != nil {
		return nil, err
	}
	if err := a.addDevice(s, d); err != nil {
		return nil, err
	}
	a.note(Update, "Server", s.UUID)
	return showServer(c, s)
}

func (a *API) detachStorage(c *call, s *server) (any, error) {
	var gone deviceRequest
	if err := c.unwrap("storage_device", &gone); err != nil {
		return nil, err
	}
	s.devices = slices.DeleteFunc(s.devices, func(d device) bool { return d.address == gone.Address })
	a.note(Update, "Server", s.UUID)
	return showServer(c, s)
}

// connect completes an interface and adds it to a server.
func (a *API) connect(s *server, nic *networkInterface) error {
	ip := nic.ip()
	ip.Family = cmp.Or(ip.Family, "IPv4")
	ip.Floating = "no"
	if ip.Address == "" && ip.Family == "IPv4" && a.options.Address != nil {
		ip.Address = a.options.Address(s.Hostname, nic.Type)
	}
	if nic.Type == "private" {
		n, err := a.networks.find("NETWORK", nic.Network)
		if err != nil {
			return err
		}
		next := n.nextAddress()
		ip.Address = cmp.Or(ip.Address, next)
	} else {
		nic.Network = "03000000-0000-4000-8095-000000000000"
		next := a.publicAddress(ip.Family)
		ip.Address = cmp.Or(ip.Address, next)
	}
	a.serial++
	nic.MAC = fmt.Sprintf("da:45:00:00:%02x:%02x", a.serial/256, a.serial%256)
	nic.Index = cmp.Or(nic.Index, len(s.interfaces)+1)
	nic.Bootable = cmp.Or(nic.Bootable, "no")
	nic.SourceIPFiltering = cmp.Or(nic.SourceIPFiltering, "yes")
	s.interfaces = append(s.interfaces, nic)
	return nil
}

func (a *API) createInterface(c *call, s *server) (any, error) {
	if err := s.need(stopped); err != nil {
		return nil, err
	}
	nic := &networkInterface{}
	if err := c.unwrap("interface", nic); err != nil {
		return nil, err
	}
	if err := a.connect(s, nic); err != nil {
		return nil, err
	}
	a.note(Update, "Server", s.UUID)
	return wrap("interface", nic), nil
}

// interfaceToChange returns the position of the interface that the path names.
func (s *server) interfaceToChange(c *call) (int, error) {
	index := c.PathValue("index")
	i := slices.IndexFunc(s.interfaces, func(nic *networkInterface) bool { return strconv.Itoa(nic.Index) == index })
	if i < 0 {
		return 0, refuse(http.StatusNotFound, "INTERFACE_NOT_FOUND", "The interface %s does not exist.", index)
	}
	return i, s.need(stopped)
}

func (a *API) updateInterface(c *call, s *server) (any, error) {
	i, err := s.interfaceToChange(c)
	if err != nil {
		return nil, err
	}
	nic := s.interfaces[i]
	addresses := nic.IPAddresses
	if err := c.unwrap("interface", nic); err != nil {
		return nil, err
	}
	nic.IPAddresses = addresses
	a.note(Update, "Server", s.UUID)
	return wrap("interface", nic), nil
}

func (a *API) deleteInterface(c *call, s *server) (any, error) {
	i, err := s.interfaceToChange(c)
	if err != nil {
		return nil, err
	}
	s.interfaces = slices.Delete(s.interfaces, i, i+1)
	a.note(Update, "Server", s.UUID)
	return nil, nil
}
