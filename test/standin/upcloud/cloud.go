// Package upcloud is a strict stand-in for UpCloud's Pulumi plugin and the cloud behind it. It enforces their
// limits, their replace and restart rules and their dependency errors, and can fail any call.
package upcloud

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// SecretAccessKey is the secret of every access key of an object storage.
const SecretAccessKey = "planted-bucket-key"

// Props are a resource's properties by wire name.
type Props = map[string]any

// Object is one thing in the cloud.
type Object struct {
	ID, Kind string
	// Name is the Pulumi name.
	Name  string
	Props Props
}

// Cloud holds the objects.
type Cloud struct {
	// Account holds the logins, rights, zones, plans and templates.
	Account *account.Account

	mu      sync.Mutex
	objects map[string]*Object
	serial  int
	events  []string
	// fail decides, by "create Server machines-apps-1" and the like, which calls fail.
	fail       func(call string) bool
	lost       string
	kubeconfig string
	watch      func(verb string, o Object)
}

// Objects returns copies of the objects of a kind, by Pulumi name. With an empty kind it returns all objects, by
// kind and name.
func (c *Cloud) Objects(kind string) map[string]Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := map[string]Object{}
	for _, o := range c.objects {
		key := strings.TrimPrefix(o.Kind+" "+o.Name, kind+" ")
		if _, twice := found[key]; twice {
			key += " again"
		}
		if kind == "" || o.Kind == kind {
			found[key] = Object{ID: o.ID, Kind: o.Kind, Name: o.Name, Props: overlay(nil, o.Props)}
		}
	}
	return found
}

// Events returns and forgets what happened, in order: each create, update, restart and delete.
func (c *Cloud) Events() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	events := c.events
	c.events = nil
	return events
}

// FailWhen makes each call fail for which fail returns true. It runs under the cloud's lock. Nil lets all succeed.
func (c *Cloud) FailWhen(fail func(call string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail = fail
}

// Watch calls a function after each change, before the plugin answers. Several calls may run at once.
func (c *Cloud) Watch(watch func(verb string, o Object)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watch = watch
}

// Serve sets the kubeconfig of managed clusters.
func (c *Cloud) Serve(kubeconfig string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kubeconfig = kubeconfig
}

// AttachVolume does what the CSI driver does, behind Pulumi's back.
func (c *Cloud) AttachVolume(serverID, volume string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.objects[serverID].Props
	p["storageDevices"] = append(slices.Clone(list(p, "storageDevices")), Props{"storage": volume})
}

// do runs one call that changes the cloud.
func (c *Cloud) do(verb, kind, name string, change func() error) error {
	before := c.Objects(kind)[name]
	if err := c.change(verb, kind, name, change); err != nil {
		return err
	}
	object, exists := c.Objects(kind)[name]
	if !exists {
		object = before
	}
	c.tell(verb, object)
	return nil
}

func (c *Cloud) tell(verb string, o Object) {
	c.mu.Lock()
	watch := c.watch
	c.mu.Unlock()
	if watch != nil {
		watch(verb, o)
	}
}

// read returns a copy of an object's properties.
func (c *Cloud) read(id string) (Props, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.objects[id]
	if o == nil {
		return nil, false
	}
	return overlay(nil, o.Props), true
}

// LoseCreated makes each create of a kind fail after the cloud has made the object. An empty kind turns that off.
func (c *Cloud) LoseCreated(kind string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = kind
}

func (c *Cloud) loses(kind string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost == kind
}

func (c *Cloud) change(verb, kind, name string, change func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := verb + " " + kind + " " + name
	if c.fail != nil {
		failed := c.fail(call)
		if failed {
			return fmt.Errorf("%s: injected failure", call)
		}
	}
	if err := change(); err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	c.events = append(c.events, call)
	return nil
}

// fill adds what UpCloud assigns. An interface keeps its address while its index and type stay.
func (c *Cloud) fill(o *Object, before Props) {
	next := func(format string) string {
		c.serial++
		return fmt.Sprintf(format, c.serial/250, c.serial%250+1)
	}
	p := o.Props
	switch o.Kind {
	case "Server":
		fillSize(p)
		if before == nil || p["host"] == noHost { // each update starts a stopped server
			c.boot(o)
		}
		for _, nic := range items(p, "networkInterfaces") {
			nic["ipAddress"] = next("198.18.%d.%d")
			if nic["type"] == "private" {
				nic["ipAddress"] = next("172.16.%d.%d")
			}
			for _, old := range items(before, "networkInterfaces") {
				if old["index"] == nic["index"] && old["type"] == nic["type"] {
					nic["ipAddress"] = old["ipAddress"]
				}
			}
		}
	case "Gateway":
		if before == nil {
			p["addresses"] = []any{Props{"address": next("198.19.%d.%d")}}
		}
	case "ManagedObjectStorage":
		p["endpoints"] = []any{Props{"type": "public", "domainName": o.ID + ".objects.example"}}
	case "ManagedObjectStorageUserAccessKey":
		p["accessKeyId"] = "key-" + o.ID
		p["secretAccessKey"] = SecretAccessKey
	case "Loadbalancer":
		p["dnsName"] = o.ID + ".upcloudlb.example"
		for _, network := range items(p, "networks") {
			network["dnsName"] = fmt.Sprintf("%s-%s.upcloudlb.example", o.ID, network["type"])
		}
	}
}

const (
	customPlan = "custom"
	// noHost is the host of a stopped server.
	noHost = 0.0
)

// fillSize lets a named plan win over cores and memory.
func fillSize(server Props) {
	switch server["plan"] {
	case nil:
		server["plan"] = customPlan
	case customPlan:
	default:
		delete(server, "cpu")
		delete(server, "mem")
	}
}

func (c *Cloud) boot(server *Object) {
	c.serial++
	server.Props["host"] = float64(c.serial)
}

// overlay returns a deep copy of top, laid over base.
func overlay(base, top Props) Props {
	merged := Props{}
	maps.Copy(merged, base)
	for key, value := range top {
		switch node := value.(type) {
		case Props:
			under, _ := merged[key].(Props)
			value = overlay(under, node)
		case []any:
			entries := slices.Clone(node)
			for i, entry := range entries {
				if child, ok := entry.(Props); ok {
					entries[i] = overlay(nil, child)
				}
			}
			value = entries
		}
		merged[key] = value
	}
	return merged
}

// Flatten returns the leaves of a tree by their property path.
func Flatten(path string, tree any) map[string]any {
	leaves := map[string]any{}
	switch node := tree.(type) {
	case Props:
		for key, child := range node {
			maps.Copy(leaves, Flatten(strings.TrimPrefix(path+"."+key, "."), child))
		}
	case []any:
		for i, child := range node {
			maps.Copy(leaves, Flatten(fmt.Sprintf("%s[%d]", path, i), child))
		}
	default:
		leaves[path] = tree
	}
	return leaves
}

func list(p Props, key string) []any {
	entries, _ := p[key].([]any)
	return entries
}

func items(p Props, key string) []Props {
	var entries []Props
	for _, entry := range list(p, key) {
		entries = append(entries, entry.(Props))
	}
	return entries
}
