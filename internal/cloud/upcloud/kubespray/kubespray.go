// Package kubespray turns the settings of Kubespray's UpCloud module into a stack file.
package kubespray

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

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

// kubernetesVersion is the one that the example stacks use.
const kubernetesVersion = "1.36"

// The kinds of note.
const (
	dropped     = "not carried over"
	changed     = "changed"
	placeholder = "placeholder"
	unsafe      = "unsafe"
	toDo        = "to do"
)

// section is a part of the stack file. It is a map and not one of config's types, since it holds only the keys that the
// tfvars file set, with their text unchecked. The rest follows Slipway's defaults.
type section map[string]any

// setText sets a key unless the text is empty. A whole number is written as a number.
func (s section) setText(key, text string) {
	number, err := strconv.Atoi(text)
	switch {
	case err == nil && strconv.Itoa(number) == text:
		s[key] = number
	case text != "":
		s[key] = text
	}
}

// setList sets a key unless the list is empty.
func (s section) setList(key string, list []string) {
	if len(list) > 0 {
		s[key] = list
	}
}

// setSection sets a key unless the child is empty.
func (s section) setSection(key string, child section) {
	if len(child) > 0 {
		s[key] = child
	}
}

// converter reads a tfvars file, and collects notes on what it cannot carry over as it is.
type converter struct {
	vars  *value
	notes []string
}

func (c *converter) note(kind string, about *value, format string, args ...any) {
	note := kind + ": " + about.path + ": " + fmt.Sprintf(format, args...)
	// A note becomes a YAML comment, which a line break in the user's text would end, and a control character spoil.
	note = strings.Join(strings.Fields(config.Redact(note)), " ")
	c.notes = append(c.notes, strings.Map(printable, note))
}

func printable(character rune) rune {
	if unicode.IsPrint(character) {
		return character
	}
	return unicode.ReplacementChar
}

// drop notes a value that has no counterpart, if it is set.
func (c *converter) drop(v *value, why string) {
	if !v.isEmpty() {
		c.note(dropped, v, "%s", why)
	}
	v.skip()
}

// name returns the name that Slipway gives to the entry of a map, and notes it if that is not the entry's key.
func (c *converter) name(entry *value, key string) string {
	c.noteName(entry, key, entry.name)
	return entry.name
}

func (c *converter) noteName(about *value, given, name string) {
	switch name {
	case given:
	case respell(given):
		c.note(changed, about, "is named %s, as names take only lower-case letters, digits and hyphens", name)
	default:
		c.note(changed, about, "is named %s, as names take only lower-case letters, digits and hyphens, and %s is taken",
			name, respell(given))
	}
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
	c := &converter{
		vars:  vars,
		notes: []string{"This converts settings only. It adopts no running server: `up` makes new ones beside them."},
	}
	upcloud := c.upcloud()
	firewall := c.firewall(upcloud["access"] == "public")
	sections := section{
		"slipway:cluster":  section{"provider": "upcloud", "version": kubernetesVersion},
		"slipway:upcloud":  upcloud,
		"slipway:firewall": firewall,
	}
	for _, path := range vars.unread() {
		c.note(dropped, &value{path: path}, "is not a setting that Slipway knows")
	}
	if err := c.validate(sections); err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(section{"config": sections})
	if err != nil {
		return nil, err
	}
	comments := "# " + strings.Join(c.notes, "\n# ") + "\n"
	return &Stack{YAML: comments + config.Redact(string(text)), Notes: c.notes}, nil
}

// validate notes each problem of the converted settings, for the user to fix.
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
	for _, problem := range problems {
		c.note(toDo, &value{path: problem.Path}, "%s", problem.Message)
	}
	return nil
}

func (c *converter) upcloud() section {
	vars := c.vars
	upcloud := section{"access": "public"}
	if vars.at("use_public_ips").text() == "false" {
		upcloud["access"] = "private"
	}
	upcloud.setText("zone", vars.at("zone").text())
	if vars.at("private_cloud").isTrue() {
		upcloud.setText("publicZone", vars.at("public_zone").text())
	} else {
		c.drop(vars.at("public_zone"), "it applies only with private_cloud")
	}
	upcloud.setText("prefix", c.prefix())
	upcloud.setText("networkCIDR", cmp.Or(vars.at("private_network_cidr").text(), "172.16.0.0/24"))
	upcloud.setList("dnsServers", vars.at("dns_servers").texts())
	upcloud.setText("user", vars.at("username").text())
	upcloud.setText("template", c.template())
	upcloud.setList("sshKeys", c.sshKeys())
	c.drop(vars.at("inventory_file"), "there is no Ansible inventory; see the nodeAddresses output")
	for _, key := range []string{"UPCLOUD_USERNAME", "UPCLOUD_PASSWORD"} {
		c.drop(vars.at(key), "credentials come from the environment, never from a file")
	}
	c.addMachines(upcloud)
	c.addNetwork(upcloud)
	upcloud.setSection("loadBalancer", c.loadBalancer())
	return upcloud
}

func (c *converter) prefix() string {
	prefix := c.vars.at("prefix")
	if _, isSet := c.vars.children["prefix"]; isSet && prefix.text() == "" {
		c.note(changed, prefix, "is empty, but every name has one here: by default the project and stack")
		return ""
	}
	// Older releases call it hostname.
	given := cmp.Or(prefix.text(), c.vars.at("hostname").text(), "kubespray")
	c.noteName(prefix, given, respell(given))
	return respell(given)
}

func (c *converter) template() string {
	template := c.vars.at("template_name")
	title := template.text()
	if strings.Contains(title, "18.04") || strings.Contains(title, "20.04") {
		c.note(unsafe, template, "%s gets no more security fixes; remove upcloud.template for the default", title)
	}
	return title
}

func (c *converter) sshKeys() []string {
	var keys []string
	for _, entry := range c.vars.at("ssh_public_keys").each {
		key, err := config.CheckPublicKey(strings.TrimSpace(entry.text()))
		if err != nil {
			c.note(placeholder, entry, "is not an SSH public key, so it is left out; add yours to upcloud.sshKeys")
			continue
		}
		keys = append(keys, key)
	}
	return keys
}
