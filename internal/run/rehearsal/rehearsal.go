// Package rehearsal deploys a stack's add-ons on a throwaway sandbox with the stack's nodes, and checks that its
// pods fit and its nodes can be drained.
package rehearsal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Options says what to rehearse.
type Options struct {
	Program        pulumi.RunFunc
	Project, Stack string
	// File's secrets stay sealed: their ciphertext stands in for them, so no passphrase is needed.
	File *config.File
	// Progress gets the engine's output.
	Progress io.Writer
	Say      toolchain.Say
}

// Run rehearses, removes the sandbox whatever happens, and returns a summary.
func Run(ctx context.Context, o Options) (summary string, err error) {
	values := map[string]string{config.RehearsalKey: "true"}
	maps.Copy(values, o.File.Values)
	if err := checkHarmless(o, values); err != nil {
		return "", err
	}
	dir, err := writeProject(o.Project, o.Stack, values)
	defer os.RemoveAll(dir)
	if err != nil {
		return "", err
	}
	if _, err := toolchain.Sandbox(ctx, o.Say); err != nil {
		return "", err
	}
	stack, err := engine.Open(ctx, engine.Options{Dir: dir, Stack: o.Stack, Program: o.Program, Local: true, Create: true, Say: o.Say})
	if err != nil {
		return "", err
	}
	defer func() {
		if _, destroyErr := stack.Destroy(context.WithoutCancel(ctx)); destroyErr != nil {
			err = errors.Join(err, fmt.Errorf("removing the sandbox failed: %s", engine.Cause(destroyErr)))
		}
		err = errors.Join(err, stack.Close())
	}()

	kubeconfig, err := stack.Apply(ctx, optup.ProgressStreams(o.Progress), optup.Color("never"), optup.SuppressProgress(), optup.SuppressOutputs())
	if err != nil {
		return "", fmt.Errorf("the add-ons did not come up: %s", engine.Cause(err))
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return "", fmt.Errorf("the program must export kubeconfig: %w", err)
	}
	return drainEach(ctx, client, o.Say)
}

// checkHarmless refuses a program that would touch anything but the sandbox, as an edited main.go may.
func checkHarmless(o Options, values map[string]string) error {
	p, err := plan.Run(o.Program, plan.Stack{Project: o.Project, Name: o.Stack, Values: values, Tables: cloud.Tables()})
	if err != nil {
		return err
	}
	for _, r := range p.Resources {
		pkg := resource.URN(r.URN).Type().Package()
		ownProvider := r.Type == "pulumi:providers:kubernetes" && resource.URN(r.Options.Parent).Type() == "slipway:index:Cluster"
		realCluster := strings.HasPrefix(r.Type, "slipway:cluster:") && r.Type != protocol.SandboxCluster
		if realCluster || !r.Options.Component && !ownProvider && pkg != "kubernetes" && pkg != "slipway" {
			return fmt.Errorf("%s %q would be created for real; in main.go, leave it out when cfg.Cluster.Rehearsal is set", r.Type, r.Name)
		}
	}
	return nil
}

// writeProject makes a project whose config values are JSON text, so that Pulumi decrypts none of them.
func writeProject(project, stack string, values map[string]string) (string, error) {
	dir, err := os.MkdirTemp("", "slipway-rehearsal-")
	if err != nil {
		return "", err
	}
	ours := maps.Clone(values)
	maps.DeleteFunc(ours, func(key, _ string) bool {
		return key != config.RehearsalKey && !strings.HasPrefix(key, config.Namespace+":") && !strings.HasPrefix(key, project+":")
	})
	ours["pulumi:disable-default-providers"] = `["kubernetes"]`
	file, err := json.Marshal(map[string]map[string]string{"config": ours})
	return dir, errors.Join(err,
		os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte("name: "+project+"\nruntime: go\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "Pulumi."+stack+".yaml"), file, 0o600))
}
