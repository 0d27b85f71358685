package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// Kind is a type of object. Its value is the last part of the plugin's type token.
type Kind string

// The kinds that this package knows.
const (
	Server            Kind = "Server"
	Storage           Kind = "Storage"
	LoadBalancer      Kind = "Loadbalancer"
	Gateway           Kind = "Gateway"
	KubernetesCluster Kind = "KubernetesCluster"
	ObjectStorage     Kind = "ManagedObjectStorage"
	Network           Kind = "Network"
)

// Billed are the kinds that cost money, and that List takes.
var Billed = []Kind{Server, Storage, LoadBalancer, Gateway, KubernetesCluster, ObjectStorage}

var kinds = map[Kind]struct{ path, noun string }{
	Server:            {path: "/server", noun: "server"},
	Storage:           {path: "/storage", noun: "disk"},
	LoadBalancer:      {path: "/load-balancer", noun: "load balancer"},
	Gateway:           {path: "/gateway", noun: "gateway"},
	KubernetesCluster: {path: "/kubernetes", noun: "managed cluster"},
	ObjectStorage:     {path: "/object-storage-2", noun: "object storage"},
	Network:           {path: "/network", noun: "network"},
}

func (k Kind) path() string { return kinds[k].path }

// Noun is what a message calls the kind.
func (k Kind) Noun() string { return kinds[k].noun }

// Object is one thing in the account.
type Object struct {
	Kind Kind
	UUID string
	// Name is the title, for a server or a disk.
	Name   string
	Labels map[string]string
	// Host is the machine that a server runs on, or 0.
	Host int64
	// Stopped is only ever true of a server.
	Stopped bool
}

type label struct{ Key, Value string }

// listed is an entry of a list. The list of servers has another form, which listServers converts to this one.
type listed struct {
	UUID, Name, Title string
	Labels            []label

	host    int64
	stopped bool
}

// List returns the objects of a kind that have all of the labels.
func (c *Client) List(ctx context.Context, kind Kind, labels map[string]string) ([]Object, error) {
	filter := url.Values{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		filter.Add("label", key+"="+labels[key])
	}
	entries, err := c.list(ctx, kind, filter)
	var objects []Object
	for _, entry := range entries {
		object := Object{
			Kind:    kind,
			UUID:    entry.UUID,
			Name:    cmp.Or(entry.Name, entry.Title),
			Labels:  map[string]string{},
			Host:    entry.host,
			Stopped: entry.stopped,
		}
		for _, label := range entry.Labels {
			object.Labels[label.Key] = label.Value
		}
		// Not every list of the API takes a filter, so the labels are checked here too.
		if object.hasLabels(labels) {
			objects = append(objects, object)
		}
	}
	return objects, err
}

func (o Object) hasLabels(labels map[string]string) bool {
	for key, value := range labels {
		if o.Labels[key] != value {
			return false
		}
	}
	return true
}

func (c *Client) list(ctx context.Context, kind Kind, filter url.Values) ([]listed, error) {
	switch kind {
	case Server:
		return c.listServers(ctx, filter)
	case Storage:
		type storagesReply struct {
			Storages struct{ Storage []listed }
		}
		reply, err := get[storagesReply](ctx, c, "/storage/normal?"+filter.Encode())
		return reply.Storages.Storage, err
	case KubernetesCluster:
		return get[[]listed](ctx, c, kind.path()+"?"+filter.Encode())
	case ObjectStorage:
		return getPages[listed](ctx, c, kind.path(), url.Values{})
	default:
		return getPages[listed](ctx, c, kind.path(), filter)
	}
}

func (c *Client) listServers(ctx context.Context, filter url.Values) ([]listed, error) {
	type server struct {
		UUID, Title, State string
		Host               int64
		Labels             struct{ Label []label }
	}
	type serversReply struct {
		Servers struct{ Server []server }
	}
	reply, err := get[serversReply](ctx, c, "/server?"+filter.Encode())
	var entries []listed
	for _, server := range reply.Servers.Server {
		entries = append(entries, listed{
			UUID:    server.UUID,
			Title:   server.Title,
			Labels:  server.Labels.Label,
			host:    server.Host,
			stopped: server.State == "stopped",
		})
	}
	return entries, err
}

// Exists asks for one object. Only an answer of 404 means that it does not exist.
func (c *Client) Exists(ctx context.Context, kind Kind, uuid string) (bool, error) {
	_, err := c.call(ctx, http.MethodGet, kind.path()+"/"+url.PathEscape(uuid), nil)
	if IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}
