package fake

import (
	"net/http"
	"slices"
)

type serverGroup struct {
	UUID         string        `json:"uuid"`
	Title        string        `json:"title"`
	AntiAffinity string        `json:"anti_affinity"`
	Labels       wrappedLabels `json:"labels"`
}

func (g *serverGroup) key() string  { return g.UUID }
func (g *serverGroup) name() string { return g.Title }

// groupWithMembers is a group on the wire. Membership is stored with each server.
type groupWithMembers struct {
	*serverGroup
	Servers map[string][]string `json:"servers"`
}

func (a *API) routeServerGroups() {
	at := a.groups.byID("SERVER_GROUP")
	a.handle("POST /server-group", http.StatusOK, a.createGroup)
	a.handle("GET /server-group/{id}", http.StatusOK, on(at, a.showGroup))
	a.handle("PATCH /server-group/{id}", http.StatusOK, on(at, a.updateGroup))
	a.handle("DELETE /server-group/{id}", http.StatusNoContent, on(at, a.deleteGroup))
	a.handle("POST /server-group/{id}/servers", http.StatusNoContent, on(at, a.joinGroup))
	a.handle("DELETE /server-group/{id}/servers/{server}", http.StatusNoContent, on(at, a.leaveGroup))
}

func (a *API) createGroup(c *call) (any, error) {
	g := &serverGroup{AntiAffinity: "no"}
	if err := c.unwrap("server_group", g); err != nil {
		return nil, err
	}
	g.UUID = a.newUUID("0b")
	a.groups = append(a.groups, g)
	a.note(Create, "ServerGroup", g.UUID)
	return a.showGroup(c, g)
}

func (a *API) showGroup(_ *call, g *serverGroup) (any, error) {
	members := []string{}
	for _, s := range a.servers {
		if s.Group == g.UUID {
			members = append(members, s.UUID)
		}
	}
	return wrap("server_group", groupWithMembers{g, wrap("server", members)}), nil
}

func (a *API) updateGroup(c *call, g *serverGroup) (any, error) {
	request := groupWithMembers{serverGroup: g}
	if err := c.unwrap("server_group", &request); err != nil {
		return nil, err
	}
	if members := request.Servers["server"]; members != nil {
		a.setMembers(g, members)
	}
	a.note(Update, "ServerGroup", g.UUID)
	return a.showGroup(c, g)
}

func (a *API) setMembers(g *serverGroup, members []string) {
	for _, s := range a.servers {
		switch {
		case slices.Contains(members, s.UUID):
			s.Group = g.UUID
		case s.Group == g.UUID:
			s.Group = ""
		}
	}
}

func (a *API) deleteGroup(_ *call, g *serverGroup) (any, error) {
	a.setMembers(g, nil)
	a.groups.remove(g)
	a.note(Delete, "ServerGroup", g.UUID)
	return nil, nil
}

func (a *API) joinGroup(c *call, g *serverGroup) (any, error) {
	var member reference
	if err := c.unwrap("server", &member); err != nil {
		return nil, err
	}
	return nil, a.setGroup(member.UUID, g.UUID)
}

func (a *API) leaveGroup(c *call, _ *serverGroup) (any, error) {
	return nil, a.setGroup(c.PathValue("server"), "")
}

func (a *API) setGroup(serverID, groupID string) error {
	s, err := a.servers.find("SERVER", serverID)
	if err != nil {
		return err
	}
	s.Group = groupID
	a.note(Update, "Server", s.UUID)
	return nil
}
