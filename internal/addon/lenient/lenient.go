// Package lenient turns a refusal into a warning, for a program that may do by itself what a stack file cannot.
package lenient

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// OnlyWarn logs err as a warning if its only problem is with the setting at path. It returns any other err.
func OnlyWarn(ctx *pulumi.Context, err error, path string) error {
	problems, _ := errors.AsType[config.Problems](err)
	if len(problems) != 1 || problems[0].Path != path {
		return err
	}
	return ctx.Log.Warn(path+": "+problems[0].Message+". Ignore this if your program provides for it.", nil)
}
