package fake

import "slices"

// Server is a copy of what the API knows about a server.
type Server struct {
	UUID, Hostname, State string
	// Template is the title of the template that its root disk came from.
	Template, Plan string
	Cores, Memory  int
	User, UserData string
	SSHKeys        []string
	// The addresses are those of IPv4. PublicAddress may be empty.
	PrivateAddress, PublicAddress string
	Labels                        map[string]string
	// Disks holds their titles, that of the root disk first.
	Disks []string
	Rules []FirewallRule
}

func (s *server) snapshot() Server {
	copied := Server{
		UUID:     s.UUID,
		Hostname: s.Hostname,
		State:    s.State,
		Template: s.template,
		Plan:     s.Plan,
		Cores:    int(s.Cores),
		Memory:   int(s.Memory),
		User:     s.login.Username,
		UserData: s.userData,
		SSHKeys:  slices.Clone(s.login.SSHKeys.SSHKey),
		Labels:   map[string]string{},
		Rules:    slices.Clone(s.rules),
	}
	for _, l := range s.labels() {
		copied.Labels[l.Key] = l.Value
	}
	for _, d := range s.devices {
		copied.Disks = append(copied.Disks, d.disk.Title)
	}
	for _, nic := range s.interfaces {
		switch {
		case nic.ip().Family != "IPv4":
		case nic.Type == "private":
			copied.PrivateAddress = nic.ip().Address
		case nic.Type == "public":
			copied.PublicAddress = nic.ip().Address
		}
	}
	return copied
}

// Servers lists the servers, oldest first.
func (a *API) Servers() []Server {
	a.mu.Lock()
	defer a.mu.Unlock()
	var all []Server
	for _, s := range a.servers {
		all = append(all, s.snapshot())
	}
	return all
}

// Server returns the newest server with a host name.
func (a *API) Server(hostname string) (Server, bool) {
	for _, s := range slices.Backward(a.Servers()) {
		if s.Hostname == hostname {
			return s, true
		}
	}
	return Server{}, false
}

// Members lists the members of the backends of that name, such as "api".
func (a *API) Members(backendName string) []Member {
	a.mu.Lock()
	defer a.mu.Unlock()
	var members []Member
	for _, lb := range a.balancers {
		b, err := lb.Backends.find("RESOURCE", backendName)
		if err != nil {
			continue
		}
		for _, m := range b.Members {
			members = append(members, m.Member)
		}
	}
	return members
}
