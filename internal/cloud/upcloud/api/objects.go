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
	Server:            {"/server", "server"},
	Storage:           {"/storage", "disk"},
	LoadBalancer:      {"/load-balancer", "load balancer"},
	Gateway:           {"/gateway", "gateway"},
	KubernetesCluster: {"/kubernetes", "managed cluster"},
	ObjectStorage:     {"/object-storage-2", "object storage"},
	Network:           {"/network", "network"},
}

func (k Kind) path() string { return kinds[k].path }

// Noun is what a message calls the kind.
func (k Kind) Noun() string { return kinds[k].noun }

// Object is one thing in the account.
type Object struct {
	Kind Kind
	// Name is the title of a server or a disk.
	UUID, Name string
	Labels     map[string]string
	// Host is the machine that a server runs on, or 0. Stopped is only ever true of a server.
	Host    int64
	Stopped bool
}

type label struct{ Key, Value string }

// listed is an entry of any list but that of servers, which wraps its labels.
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
			Kind: kind, UUID: entry.UUID, Name: cmp.Or(entry.Name, entry.Title), Labels: map[string]string{},
			Host: entry.host, Stopped: entry.stopped,
		}
		for _, l := range entry.Labels {
			object.Labels[l.Key] = l.Value
		}
		// Not every list has a filter.
		if object.has(labels) {
			objects = append(objects, object)
		}
	}
	return objects, err
}

func (o Object) has(labels map[string]string) bool {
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
		reply, err := get[struct{ Storages struct{ Storage []listed } }](ctx, c, "/storage/normal?"+filter.Encode())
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
	reply, err := get[struct{ Servers struct{ Server []server } }](ctx, c, "/server?"+filter.Encode())
	var entries []listed
	for _, s := range reply.Servers.Server {
		entries = append(entries, listed{
			UUID: s.UUID, Title: s.Title, Labels: s.Labels.Label, host: s.Host, stopped: s.State == "stopped",
		})
	}
	return entries, err
}

// Exists asks for one object. Only an answer of 404 means that it does not.
func (c *Client) Exists(ctx context.Context, kind Kind, uuid string) (bool, error) {
	_, err := c.call(ctx, http.MethodGet, kind.path()+"/"+url.PathEscape(uuid), nil)
	if IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}
