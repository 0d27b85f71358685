package config

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Load decodes, defaults and checks the running stack's configuration. Its error lists every problem.
func Load(ctx *pulumi.Context) (*Stack, error) {
	stored, err := ReadStackFile(filepath.Join(ctx.RootDirectory(), "Pulumi."+ctx.Stack()+".yaml"))
	if err != nil || ctx.RunningWithMocks() && ctx.RootDirectory() == "" {
		stored = &File{} // the config came from elsewhere
	}
	sections := map[string]any{}
	for _, key := range keys() {
		text, ok := ctx.GetConfig(key)
		if !ok {
			continue
		}
		sections[key] = parseSection(text)
		if ctx.IsConfigSecret(key) {
			sections[key] = markSecrets(sections[key], parseSection(stored.Values[key]))
		}
	}
	stack, err := build(ctx.Project(), sections, stored.misplaced)
	if err != nil {
		return nil, err
	}
	if _, rehearsing := ctx.GetConfig(RehearsalKey); rehearsing {
		return stack, stack.rehearse()
	}
	return stack, stack.related().CheckDeployable(ctx)
}

func sectionKeys() []string {
	var all []string
	for field := range reflect.TypeFor[Stack]().Fields() {
		all = append(all, Namespace+":"+field.Tag.Get("json"))
	}
	return all
}

// keys lists the known sections and, so that a misspelt one is noticed, all that the engine handed over.
func keys() []string {
	all := sectionKeys()
	// A Context cannot list its keys. The variable is unset under the slipway command, which checks the file itself.
	var handed map[string]string
	if json.Unmarshal([]byte(os.Getenv(pulumi.EnvConfig)), &handed) == nil {
		for key := range maps.Keys(handed) {
			all = append(all, key)
		}
	}
	return all
}

// build turns trees, by their full key, into a Stack.
func build(project string, sections map[string]any, misplaced []string) (*Stack, error) {
	r := newReport("")
	for _, key := range misplaced {
		r.child(strings.TrimPrefix(key, Namespace+":")).addf("stands outside `config:`, where it would be ignored; indent it")
	}
	ours := map[string]any{}
	for key, tree := range sections {
		namespace, name, _ := strings.Cut(key, ":")
		switch {
		case namespace != Namespace && nearest(namespace, []string{Namespace}) != "":
			r.at(key).addf("unknown prefix; did you mean %q?", Namespace+":"+name)
		case namespace != Namespace && namespace == project && slices.Contains(sectionKeys(), Namespace+":"+name):
			r.at(key).addf("would be ignored; write %s:%s, also in `pulumi config set --path`, or rename a key of your own", Namespace, name)
		case namespace != Namespace:
		case strings.Contains(name, "."):
			r.child(name).addf("was set as one key with a dot in its name; remove it and set it again with `pulumi config set --path`")
		default:
			ours[name] = tree
		}
	}
	var stack Stack
	decode(r, ours, reflect.ValueOf(&stack).Elem(), "")
	complete(r, &stack)
	if err := r.err(); err != nil {
		return nil, err
	}
	return &stack, nil
}

// parseSection reads one config value. Pulumi passes sections as JSON and anything else as bare text.
func parseSection(text string) any {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return text
	}
	return seal(tree)
}

// seal turns each {"secure": ciphertext} of a stack file into an encrypted leaf.
func seal(tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		if ciphertext, ok := node["secure"].(string); ok && len(node) == 1 {
			return encrypted(sealedPrefix + ciphertext)
		}
		for key, child := range node {
			node[key] = seal(child)
		}
	case []any:
		for i, child := range node {
			node[i] = seal(child)
		}
	}
	return tree
}

// markSecrets finds the secrets of a decrypted section. Pulumi only says that the section has some, so each
// text is compared with what the stack file holds in its place.
func markSecrets(tree, stored any) any {
	switch node := tree.(type) {
	case map[string]any:
		storedMap, _ := stored.(map[string]any)
		for key, child := range node {
			node[key] = markSecrets(child, storedMap[key])
		}
	case []any:
		storedList, _ := stored.([]any)
		for i, child := range node {
			var storedChild any
			if i < len(storedList) {
				storedChild = storedList[i]
			}
			node[i] = markSecrets(child, storedChild)
		}
	case string:
		if _, ok := stored.(encrypted); ok {
			return encrypted(node)
		}
		if node != "" && stored != tree {
			return maybeEncrypted(node)
		}
	}
	return tree
}
