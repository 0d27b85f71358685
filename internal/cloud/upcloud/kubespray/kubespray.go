// Package kubespray turns the settings of Kubespray's UpCloud module into a stack file.
package kubespray

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// Stack is a converted file.
type Stack struct {
	// YAML starts with the notes, as comments.
	YAML string
	// Notes name each setting that was not carried over, each placeholder and each unsafe value.
	Notes []string
}

// The kinds of note.
const (
	dropped     = "not carried over"
	changed     = "changed"
	placeholder = "placeholder"
	unsafe      = "unsafe"
)

// section is a part of the stack file. It holds only what the file set, so the rest follows Slipway's defaults.
type section map[string]any

// set leaves out what is empty, and writes whole numbers as numbers.
func (s section) set(key string, value any) {
	switch v := value.(type) {
	case string:
		if n, err := strconv.Atoi(v); err == nil && strconv.Itoa(n) == v {
			value = n
		} else if v == "" {
			return
		}
	case section:
		if len(v) == 0 {
			return
		}
	case []string:
		if len(v) == 0 {
			return
		}
	case []section:
		if len(v) == 0 {
			return
		}
	}
	s[key] = value
}

type converter struct {
	vars  *value
	notes []string
}

func (c *converter) note(kind string, v *value, format string, args ...any) {
	// A note stands in a YAML comment, which a line break in the user's text would end.
	c.notes = append(c.notes, strings.Join(strings.Fields(fmt.Sprintf("%s: %s: %s", kind, v.path, fmt.Sprintf(format, args...))), " "))
}

// drop notes a value that has no counterpart, if it is set.
func (c *converter) drop(v *value, why string) {
	if !v.isEmpty() {
		c.note(dropped, v, "%s", why)
	}
	v.skip()
}

// name respells what Terraform allows as a key, and says so.
func (c *converter) name(v *value, key string) string {
	name := respell(key)
	if name != key {
		c.note(changed, v, "is named %s, as names take only lower-case letters, digits and hyphens", name)
	}
	return name
}

func respell(key string) string {
	return strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace(strings.ToLower(key))
}

// Import converts a tfvars file, in HCL or JSON, of any Kubespray release.
func Import(path string) (*Stack, error) {
	vars, err := parse(path)
	if err != nil {
		return nil, err
	}
	if vars.at("machines").isEmpty() {
		return nil, fmt.Errorf("%s has no machines; name the cluster-settings.tfvars of Kubespray's UpCloud module", path)
	}
	c := &converter{vars: vars, notes: []string{"This converts settings only. It adopts no running server: `up` makes new ones beside them."}}
	upcloud := c.upcloud()
	cluster := section{"provider": "upcloud", "version": "1.36"} // as in the example stacks
	sections := section{"slipway:cluster": cluster, "slipway:upcloud": upcloud, "slipway:firewall": c.firewall(upcloud["access"] == "public")}
	for _, path := range vars.unread() {
		c.note(dropped, &value{path: path}, "is not a setting that Slipway knows")
	}
	if err := c.validate(sections); err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(section{"config": sections})
	return &Stack{YAML: "# " + strings.Join(c.notes, "\n# ") + "\n" + string(text), Notes: c.notes}, err
}

// validate notes what the user still has to mend.
func (c *converter) validate(sections section) error {
	file := config.File{Values: map[string]string{}}
	for key, value := range sections {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		file.Values[key] = string(data)
	}
	_, err := file.Stack()
	problems, _ := errors.AsType[config.Problems](err)
	for _, p := range problems {
		c.note("to do", &value{path: p.Path}, "%s", p.Message)
	}
	return nil
}

func (c *converter) upcloud() section {
	v, s := c.vars, section{"access": "public"}
	if v.at("use_public_ips").text() == "false" {
		s["access"] = "private"
	}
	s.set("zone", v.at("zone").text())
	if v.at("private_cloud").isTrue() {
		s.set("publicZone", v.at("public_zone").text())
	} else {
		c.drop(v.at("public_zone"), "it applies only with private_cloud")
	}
	prefix := v.at("prefix")
	if _, set := v.children["prefix"]; set && prefix.text() == "" {
		c.note(changed, prefix, "is empty, but every name has one here: by default the project and stack")
	} else {
		s.set("prefix", c.name(prefix, cmp.Or(prefix.text(), v.at("hostname").text(), "kubespray")))
	}
	s.set("networkCIDR", cmp.Or(v.at("private_network_cidr").text(), "172.16.0.0/24"))
	s.set("dnsServers", v.at("dns_servers").texts())
	s.set("user", v.at("username").text())
	template := v.at("template_name")
	if s.set("template", template.text()); strings.Contains(template.text(), "18.04") || strings.Contains(template.text(), "20.04") {
		c.note(unsafe, template, "%s gets no more security fixes; remove upcloud.template for the default", template.text())
	}
	var keys []string
	for _, key := range v.at("ssh_public_keys").each {
		if _, err := config.CheckPublicKey(strings.TrimSpace(key.text())); err != nil {
			c.note(placeholder, key, "is not an SSH public key, so it is left out; add yours to upcloud.sshKeys")
		} else {
			keys = append(keys, strings.TrimSpace(key.text()))
		}
	}
	s.set("sshKeys", keys)
	c.drop(v.at("inventory_file"), "there is no Ansible inventory; see the nodeAddresses output")
	for _, credential := range []*value{v.at("UPCLOUD_USERNAME"), v.at("UPCLOUD_PASSWORD")} {
		c.drop(credential, "credentials come from the environment, never from a file")
	}
	c.machines(s)
	c.network(s)
	s.set("loadBalancer", c.loadBalancer())
	return s
}
