package fake

import (
	"net/http"
	"slices"
)

// The states of a server.
const (
	maintenance = "maintenance"
	started     = "started"
	stopped     = "stopped"
)

const customPlan = "custom"

// serverSettings is what a request may change.
type serverSettings struct {
	Hostname string        `json:"hostname"`
	Title    string        `json:"title"`
	Labels   wrappedLabels `json:"labels"`
	Firewall string        `json:"firewall"`
	Metadata string        `json:"metadata"`
	Plan     string        `json:"plan"`
	Cores    number        `json:"core_number"`
	Memory   number        `json:"memory_amount"`
}

type server struct {
	serverSettings
	UUID  string `json:"uuid"`
	Zone  string `json:"zone"`
	Group string `json:"server_group,omitempty"`
	State string `json:"state"`

	host       int
	template   string
	login      login
	userData   string
	devices    []device
	interfaces []*networkInterface
	rules      []FirewallRule
}

type login struct {
	Username string `json:"username"`
	SSHKeys  struct {
		SSHKey []string `json:"ssh_key"`
	} `json:"ssh_keys"`
}

func (s *server) key() string     { return s.UUID }
func (s *server) name() string    { return s.Hostname }
func (s *server) labels() []label { return s.Labels.Label }

// need returns the API's error unless the server is in one of the states.
func (s *server) need(states ...string) error {
	if slices.Contains(states, s.State) {
		return nil
	}
	return refuse(http.StatusConflict, "SERVER_STATE_ILLEGAL",
		"The operation is not allowed while the server is in state '%s'.", s.State)
}

func (a *API) routeServers() {
	at := a.servers.byID("SERVER")
	a.handle("POST /server", http.StatusAccepted, a.createServer)
	a.handle("GET /server", http.StatusOK, a.listServers)
	a.handle("GET /server/{id}", http.StatusOK, on(at, showServer))
	a.handle("PUT /server/{id}", http.StatusAccepted, on(at, a.updateServer))
	a.handle("POST /server/{id}/stop", http.StatusOK, on(at, a.stopServer))
	a.handle("POST /server/{id}/start", http.StatusOK, on(at, a.startServer))
	a.handle("DELETE /server/{id}", http.StatusNoContent, on(at, a.deleteServer))
}

type serverRequest struct {
	server
	Login    login  `json:"login_user"`
	UserData string `json:"user_data"`
	Devices  struct {
		Device []deviceRequest `json:"storage_device"`
	} `json:"storage_devices"`
	Networking networking `json:"networking"`
}

func (a *API) createServer(c *call) (any, error) {
	var request serverRequest
	request.serverSettings = serverSettings{Firewall: "off", Metadata: "no", Plan: customPlan, Cores: 1, Memory: 1024}
	if err := c.unwrap("server", &request); err != nil {
		return nil, err
	}
	s := &request.server
	s.UUID = a.newUUID("00")
	s.State = maintenance
	s.login = request.Login
	s.userData = request.UserData
	if err := a.applyPlan(&s.serverSettings); err != nil {
		return nil, err
	}
	for _, nic := range request.Networking.Interfaces.Interface {
		if err := a.connect(s, nic); err != nil {
			return nil, err
		}
	}
	if err := a.addDevices(s, request.Devices.Device); err != nil {
		return nil, err
	}
	a.servers = append(a.servers, s)
	a.transition(Create, s, started)
	return showServer(c, s)
}

// applyPlan guesses that a named plan wins over the cores and memory that come with it.
func (a *API) applyPlan(s *serverSettings) error {
	if s.Plan == customPlan {
		return nil
	}
	plan, known := a.Account.Plan(s.Plan)
	if !known {
		return refuse(http.StatusBadRequest, "PLAN_INVALID", "The plan %s does not exist.", s.Plan)
	}
	s.Cores = number(plan.Cores)
	s.Memory = number(plan.MemoryMB)
	return nil
}

// transition gives a server its next state once the test's callback has returned.
func (a *API) transition(verb Verb, s *server, next string) {
	a.note(verb, "Server", s.UUID)
	snapshot := s.snapshot()
	arrive := func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.serial++
		s.State = next
		s.host = a.serial
	}
	a.callbacks.Go(func() {
		defer arrive() // even if the callback ends its test
		a.tell(verb, snapshot)
	})
}

func (a *API) tell(verb Verb, s Server) {
	if a.options.OnServer != nil {
		a.options.OnServer(verb, s)
	}
}

// serverSummary is a server in a list. Its sizes are text, and it has a host only while it runs.
type serverSummary struct {
	*server
	Cores        int    `json:"core_number,string"`
	Memory       int    `json:"memory_amount,string"`
	Host         int    `json:"host,omitempty"`
	SimpleBackup string `json:"simple_backup"`
}

func (s *server) summary() serverSummary {
	summary := serverSummary{server: s, Cores: int(s.Cores), Memory: int(s.Memory), SimpleBackup: "no"}
	if s.State == started {
		summary.Host = s.host
	}
	return summary
}

func (a *API) listServers(c *call) (any, error) {
	summaries := []serverSummary{}
	for _, s := range selected(c, a.servers) {
		summaries = append(summaries, s.summary())
	}
	return wrap("servers", wrap("server", summaries)), nil
}

func showServer(_ *call, s *server) (any, error) {
	view := struct {
		serverSummary
		BootOrder  string                  `json:"boot_order"`
		NICModel   string                  `json:"nic_model"`
		VideoModel string                  `json:"video_model"`
		Timezone   string                  `json:"timezone"`
		Tags       map[string][]string     `json:"tags"`
		Devices    map[string][]deviceView `json:"storage_devices"`
		Networking networking              `json:"networking"`
	}{
		serverSummary: s.summary(),
		BootOrder:     "disk",
		NICModel:      "virtio",
		VideoModel:    "cirrus",
		Timezone:      "UTC",
		Tags:          wrap("tag", []string{}),
		Devices:       wrap("storage_device", s.deviceViews()),
	}
	view.Networking.Interfaces.Interface = s.interfaces
	return wrap("server", view), nil
}

func (a *API) updateServer(c *call, s *server) (any, error) {
	if err := s.need(started, stopped); err != nil {
		return nil, err
	}
	changed := s.serverSettings
	changed.Plan = ""
	if err := c.unwrap("server", &changed); err != nil {
		return nil, err
	}
	switch {
	case changed.Plan != "":
	case changed.Cores != s.Cores || changed.Memory != s.Memory:
		changed.Plan = customPlan
	default:
		changed.Plan = s.Plan
	}
	if err := a.applyPlan(&changed); err != nil {
		return nil, err
	}
	s.serverSettings = changed
	a.note(Update, "Server", s.UUID)
	return showServer(c, s)
}

// stopServer's reply still says started, as the recorded ones do.
func (a *API) stopServer(c *call, s *server) (any, error) {
	if err := s.need(started); err != nil {
		return nil, err
	}
	a.transition(Stop, s, stopped)
	return showServer(c, s)
}

func (a *API) startServer(c *call, s *server) (any, error) {
	if err := s.need(stopped); err != nil {
		return nil, err
	}
	s.State = maintenance
	a.transition(Start, s, started)
	return showServer(c, s)
}

// deleteServer keeps the server's disks, even its root disk.
func (a *API) deleteServer(c *call, s *server) (any, error) {
	if err := s.need(stopped); err != nil {
		return nil, err
	}
	a.servers.remove(s)
	a.note(Delete, "Server", s.UUID)
	snapshot := s.snapshot()
	c.after = func() { a.tell(Delete, snapshot) }
	return nil, nil
}
