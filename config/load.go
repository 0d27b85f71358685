package config

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Load reads the running stack's configuration, applies the defaults and checks the result. Its error lists every
// problem.
func Load(ctx *pulumi.Context) (*Stack, error) {
	file, err := runningStackFile(ctx)
	if err != nil {
		return nil, err
	}
	sections := map[string]any{}
	for _, key := range configKeys() {
		text, isSet := ctx.GetConfig(key)
		if !isSet {
			continue
		}
		sections[key] = markAsStored(parseSection(text), file.section(key), ctx.IsConfigSecret(key))
	}
	stack, err := build(ctx.Project(), sections, file.misplaced)
	if err != nil {
		return nil, err
	}
	warnOfPlainSecrets(ctx, sections)
	logWarnings(ctx, file.Warnings())
	if _, rehearsing := ctx.GetConfig(RehearsalKey); rehearsing {
		err = stack.rehearse()
	} else {
		warnOfSlips(ctx, decodeStack(newReport(""), ctx.Project(), sections, nil), stack)
		err = stack.related().CheckDeployable(ctx)
	}
	return stack, err
}

// runningStackFile returns the running stack's file, or an empty one if the configuration came from elsewhere.
func runningStackFile(ctx *pulumi.Context) (*File, error) {
	_, rehearsing := ctx.GetConfig(RehearsalKey)
	if rehearsing || ctx.RunningWithMocks() && ctx.RootDirectory() == "" {
		return &File{}, nil
	}
	file, err := findStackFile(ctx.RootDirectory(), ctx.Stack())
	if _, isMisread := errors.AsType[misreadError](err); isMisread {
		return nil, err
	}
	if file == nil {
		// Pulumi would have failed too, had it read this file.
		return &File{}, nil
	}
	return file, nil
}

// findStackFile reads the file of a stack in the project that holds dir. An empty dir is the current folder.
func findStackFile(dir, stack string) (*File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if path, err := workspace.DetectProjectPathFrom(dir); err == nil {
		dir = filepath.Dir(path)
	}
	project, err := readProjectFile(dir)
	if err != nil {
		return nil, err
	}
	return readStackFile(project, project.stackFile(stack))
}

// warnOfPlainSecrets names the secrets in settings that work with them, and that therefore are not refused.
func warnOfPlainSecrets(ctx *pulumi.Context, sections map[string]any) {
	r := newReport("")
	for key, tree := range sections {
		if name, isOurs := strings.CutPrefix(key, Namespace+":"); isOurs {
			findPlainSecrets(r.at(name), tree)
		}
	}
	logWarnings(ctx, r.sortedWarnings())
}

func logWarnings(ctx *pulumi.Context, warnings []string) {
	for _, warning := range warnings {
		_ = ctx.Log.Warn(warning, nil) // A lost warning must not fail the run.
	}
}

// sectionKeys lists the full key of each section, such as slipway:cluster.
func sectionKeys() []string {
	var keys []string
	for field := range reflect.TypeFor[Stack]().Fields() {
		keys = append(keys, Namespace+":"+field.Tag.Get("json"))
	}
	return keys
}

// configKeys lists our sections and every key that the engine passed, so that a misspelt section is noticed.
func configKeys() []string {
	// A Context cannot list its keys, so they are read from the engine's variable. That is unset under the slipway
	// command, which checks the file itself.
	var passed map[string]string
	if err := json.Unmarshal([]byte(os.Getenv(pulumi.EnvConfig)), &passed); err != nil {
		return sectionKeys()
	}
	return slices.AppendSeq(sectionKeys(), maps.Keys(passed))
}

// build turns trees, by their full key, into a resolved Stack.
func build(project string, sections map[string]any, misplaced []string) (*Stack, error) {
	r := newReport("")
	stack := decodeStack(r, project, sections, misplaced)
	complete(r, stack)
	if err := r.err(); err != nil {
		return nil, err
	}
	return stack, nil
}

// decodeStack decodes our sections, and reports the keys that look like ours but that Pulumi would not pass as such.
func decodeStack(r report, project string, sections map[string]any, misplaced []string) *Stack {
	for _, key := range misplaced {
		name := strings.TrimPrefix(key, Namespace+":")
		r.child(name).addf("stands outside `config:`, where it would be ignored; indent it")
	}
	ours := map[string]any{}
	for key, tree := range sections {
		namespace, name, _ := strings.Cut(key, ":")
		switch {
		case namespace == Namespace && strings.Contains(name, "."):
			r.child(name).addf(
				"was set as one key with a dot in its name; remove it and set it again with `pulumi config set --path`")
		case namespace == Namespace:
			ours[name] = tree
		case nearest(namespace, []string{Namespace}) != "":
			r.at(key).addf("unknown prefix; did you mean %q?", Namespace+":"+name)
		case namespace == project && slices.Contains(sectionKeys(), Namespace+":"+name):
			r.at(key).addf("would be ignored; write %s:%s, also in `pulumi config set --path`, or rename a key of your own",
				Namespace, name)
		}
	}
	stack := &Stack{}
	decode(r, ours, reflect.ValueOf(stack).Elem(), "")
	return stack
}

// parseSection reads one config value. Pulumi passes sections as JSON and anything else as bare text.
func parseSection(text string) any {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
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

// markAsStored marks the leaves of a section that the engine passed, by what the stack file holds in their place.
// Pulumi says nothing of spellings, and of secrets only that the section has some.
func markAsStored(tree, stored any, hasSecrets bool) any {
	if key, isRespelt := stored.(respeltKey); isRespelt {
		return key
	}
	switch node := tree.(type) {
	case map[string]any:
		storedMap, _ := stored.(map[string]any)
		for key, child := range node {
			node[key] = markAsStored(child, storedMap[key], hasSecrets)
		}
		return node
	case []any:
		storedList, _ := stored.([]any)
		for i, child := range node {
			var storedChild any
			if i < len(storedList) {
				storedChild = storedList[i]
			}
			node[i] = markAsStored(child, storedChild, hasSecrets)
		}
		return node
	}
	if spelling, isRespelt := stored.(respelt); isRespelt && spelling.arrived == tree {
		return spelling
	}
	text, isText := tree.(string)
	if !isText || !hasSecrets {
		return tree
	}
	if _, isEncrypted := stored.(encrypted); isEncrypted {
		return encrypted(text)
	}
	if text != "" && stored != tree {
		return maybeEncrypted(text)
	}
	return tree
}
