package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/slipway-platform/slipway/test/standin/containerengine/world"
)

// engine answers one call.
type engine struct {
	*world.World
	world.Call
}

func (e engine) answer() (string, error) {
	switch e.Args[0] {
	case "-v", "--version":
		if e.Engine == "podman" {
			return "podman version 5.4.2", nil
		}
		return "Docker version 28.5.1, build e180ab8", nil
	case "info":
		return e.info(), nil
	case "network":
		// The same line serves as an ID for Docker's `network ls`, and as JSON for either engine's `network inspect`.
		if e.Engine == "podman" {
			return `[{"subnets": [{"subnet": "fc00:f853::/64"}, {"subnet": "10.89.0.0/24"}]}]`, nil
		}
		return `[{"IPAM": {"Config": [{"Subnet": "fc00:f853::/64"}, {"Subnet": "172.18.0.0/16"}]}}]`, nil
	case "volume":
		if e.Args[1] == "create" {
			return rand.Text(), nil
		}
		return "", nil
	case "logs":
		if e.NodesHang {
			return "INFO: starting init", nil
		}
		return "Reached target Multi-User System.", nil
	case "run":
		return e.run()
	case "ps":
		return e.ps(), nil
	case "inspect":
		if slices.Contains(e.Args, "--type=image") {
			return "[]", nil
		}
		return e.each(e.inspect)
	case "start":
		return e.each(func(c *world.Container) (string, error) {
			c.Running = true
			return c.Name, nil
		})
	case "rm":
		return e.each(func(c *world.Container) (string, error) {
			id := c.ID
			e.Containers = slices.DeleteFunc(e.Containers, func(other world.Container) bool { return other.ID == id })
			return id, nil
		})
	case "exec":
		return e.exec()
	}
	return "", fmt.Errorf("the stand-in does not know %q", e.Args)
}

// info has the fields that kind and Slipway read.
func (e engine) info() string {
	if e.Engine == "podman" {
		return fmt.Sprintf(`{"host": {"cgroupVersion": "v2", "cgroupControllers": ["cpu", "memory", "pids"],
			"memTotal": %d, "security": {"rootless": %t}}}`, e.Memory, e.Rootless)
	}
	options := `"name=seccomp,profile=builtin"`
	if e.Rootless {
		options += `, "name=rootless"`
	}
	return fmt.Sprintf(`{"CgroupVersion": "2", "MemoryLimit": true, "PidsLimit": true, "CPUShares": true,
		"MemTotal": %d, "SecurityOptions": [%s]}`, e.Memory, options)
}

// switches are the options that take no value.
var switches = []string{"--detach", "--tty", "--privileged", "-i", "-a"}

// parse splits the command's arguments into option values and what follows the options.
func (e engine) parse() (map[string][]string, []string) {
	options := map[string][]string{}
	rest := e.Args[1:]
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		name, value, joined := strings.Cut(rest[0], "=")
		rest = rest[1:]
		if !joined && !slices.Contains(switches, name) && e.Args[0] != "rm" {
			value = rest[0]
			rest = rest[1:]
		}
		options[name] = append(options[name], value)
	}
	return options, rest
}

func (e engine) find(name string) (*world.Container, error) {
	for i, c := range e.Containers {
		if c.Engine == e.Engine && (c.Name == name || c.ID == name) {
			return &e.Containers[i], nil
		}
	}
	return nil, fmt.Errorf("no such container: %s", name)
}

// each gives one line for each container that the command names.
func (e engine) each(do func(*world.Container) (string, error)) (string, error) {
	_, names := e.parse()
	if len(names) == 0 {
		return "", fmt.Errorf("%s requires at least 1 argument", e.Args[0])
	}
	var out strings.Builder
	for _, name := range names {
		c, err := e.find(name)
		if err != nil {
			return "", err
		}
		line, err := do(c)
		if err != nil {
			return "", err
		}
		out.WriteString(line + "\n")
	}
	return out.String(), nil
}

func (e engine) run() (string, error) {
	options, rest := e.parse()
	c := world.Container{
		Engine:  e.Engine,
		ID:      rand.Text(),
		Name:    options["--name"][0],
		Image:   rest[0],
		Args:    e.Args,
		Labels:  map[string]string{},
		Files:   e.imageFiles(rest[0]),
		Running: true,
	}
	if _, err := e.find(c.Name); err == nil {
		return "", fmt.Errorf("the container name %q is already in use", c.Name)
	}
	for _, label := range options["--label"] {
		key, value, _ := strings.Cut(label, "=")
		c.Labels[key] = value
	}
	e.Containers = append(e.Containers, c)
	return c.ID, nil
}

func (e engine) ps() string {
	options, _ := e.parse()
	key, value, _ := strings.Cut(strings.TrimPrefix(options["--filter"][0], "label="), "=")
	var names []string
	for _, c := range e.Containers {
		if c.Engine != e.Engine || (!c.Running && options["-a"] == nil) {
			continue
		}
		switch {
		case value == "": // kind lists its clusters by printing the label
			names = append(names, c.Labels[key])
		case c.Labels[key] == value:
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, "\n")
}

// inspect runs the caller's template as the engines do, so that a wrong one fails here too.
func (e engine) inspect(c *world.Container) (string, error) {
	options, _ := e.parse()
	format, err := template.New("format").Option("missingkey=error").Funcs(template.FuncMap{
		"json": func(value any) (string, error) {
			data, err := json.Marshal(value)
			return string(data), err
		},
	}).Parse(strings.Join(slices.Concat(options["--format"], options["-f"]), ""))
	if err != nil {
		return "", err
	}
	type object = map[string]any
	var out strings.Builder
	err = format.Execute(&out, object{
		"Id":     c.ID,
		"State":  object{"Running": c.Running},
		"Config": object{"Labels": c.Labels},
		"NetworkSettings": object{
			"Networks": object{"kind": object{"IPAddress": "192.0.2.2", "GlobalIPv6Address": ""}},
			"Ports":    object{"6443/tcp": []object{{"HostIp": "127.0.0.1", "HostPort": e.APIPort}}},
		},
	})
	return out.String(), err
}
