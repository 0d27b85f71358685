package engine

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// Apply runs an update. Unlike Up it does not read the outputs back from the state, which is slow. It returns the
// output named kubeconfig, if the program has one.
func (s *Stack) Apply(ctx context.Context, opts ...optup.Option) (kubeconfig string, err error) {
	_, err = s.Up(context.WithValue(ctx, skipOutputsKey{}, true), opts...)
	kubeconfig, _ = s.kubeconfig.Load().(string)
	return kubeconfig, err
}

// program runs the user's program in this process, and notes the kubeconfig that it exports.
func (s *Stack) program(ctx *pulumi.Context) error {
	workDir := cmp.Or(s.options.WorkDir, s.options.Dir)
	err := s.options.Program(chart.InProject(ctx, workDir))

	exported, found := ctx.GetCurrentExportMap()["kubeconfig"].(pulumi.StringInput)
	if found {
		noted := exported.ToStringOutput().ApplyT(func(kubeconfig string) string {
			s.kubeconfig.Store(kubeconfig)
			return kubeconfig
		})
		ctx.Export("kubeconfig", noted)
	}
	return err
}

// skipOutputsKey marks the context of a run whose outputs nobody reads.
type skipOutputsKey struct{}

// leanCommand is the Pulumi CLI without the commands with which the Automation API ends each run. Together they
// take as long as a run that changes nothing.
type leanCommand struct{ auto.PulumiCommand }

func (c leanCommand) Run(
	ctx context.Context, dir string, stdin io.Reader, stdout, stderr []io.Writer, env []string, args ...string,
) (string, string, int, error) {
	command := args[:min(len(args), 2)]
	if slices.Equal(command, []string{"stack", "history"}) {
		return "[]", "", 0, nil
	}
	if slices.Equal(command, []string{"stack", "output"}) && ctx.Value(skipOutputsKey{}) != nil {
		return "{}", "", 0, nil
	}
	return c.PulumiCommand.Run(ctx, dir, stdin, stdout, stderr, env, args...)
}
