package engine

import (
	"cmp"
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// Apply runs an update. Unlike Up it does not read the outputs back from the state, which is slow. It returns the
// output named kubeconfig, if the program has one.
func (s *Stack) Apply(ctx context.Context, opts ...optup.Option) (kubeconfig string, err error) {
	_, err = s.Up(context.WithValue(ctx, skipOutputsKey{}, true), opts...)
	if err != nil && !auto.IsConcurrentUpdateError(err) {
		s.redactAfterFailure(ctx)
	}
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
