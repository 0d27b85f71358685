package engine

import (
	"context"
	"io"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// Apply is Up without the reading of outputs, and returns the one named kubeconfig, if the program has it.
func (s *Stack) Apply(ctx context.Context, opts ...optup.Option) (kubeconfig string, err error) {
	_, err = s.Up(context.WithValue(ctx, skipOutputs{}, true), opts...)
	kubeconfig, _ = s.kubeconfig.Load().(string)
	return kubeconfig, err
}

// program runs in this process, so its outputs need not be read back from the state.
func (s *Stack) program(ctx *pulumi.Context) error {
	err := s.options.Program(chart.InProject(ctx, s.options.Dir))
	if output, ok := ctx.GetCurrentExportMap()["kubeconfig"].(pulumi.StringInput); ok {
		ctx.Export("kubeconfig", output.ToStringOutput().ApplyT(func(text string) string {
			s.kubeconfig.Store(text)
			return text
		}))
	}
	return err
}

type skipOutputs struct{}

// lean leaves out the commands with which the Automation API ends each run. They took as long as a run that changes nothing.
type lean struct{ auto.PulumiCommand }

func (l lean) Run(ctx context.Context, dir string, stdin io.Reader, stdout, stderr []io.Writer, env []string, args ...string) (string, string, int, error) {
	switch command := args[:min(len(args), 2)]; {
	case slices.Equal(command, []string{"stack", "history"}):
		return "[]", "", 0, nil
	case slices.Equal(command, []string{"stack", "output"}) && ctx.Value(skipOutputs{}) != nil:
		return "{}", "", 0, nil
	}
	return l.PulumiCommand.Run(ctx, dir, stdin, stdout, stderr, env, args...)
}
