package lifecycle

import (
	"context"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// logger sends messages about one resource to the engine. A request's context carries it.
type logger struct {
	engine pulumirpc.EngineClient
	urn    string
}

type loggerKey struct{}

func withLogger(ctx context.Context, engine pulumirpc.EngineClient, urn string) context.Context {
	return context.WithValue(ctx, loggerKey{}, logger{engine: engine, urn: urn})
}

// log drops the message if no engine is attached.
func log(ctx context.Context, request *pulumirpc.LogRequest) {
	to, _ := ctx.Value(loggerKey{}).(logger)
	if to.engine == nil {
		return
	}
	request.Urn = to.urn
	request.Message = strings.ToValidUTF8(request.Message, "?")
	// A lost message must not fail the operation.
	_, _ = to.engine.Log(ctx, request)
}

// Progress shows what the resource is doing now.
func Progress(ctx context.Context, message string) {
	log(ctx, &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_INFO, Ephemeral: true, Message: message})
}

// Info leaves a message in the run's output.
func Info(ctx context.Context, message string) {
	log(ctx, &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_INFO, Message: message})
}

// Warn leaves a warning in the run's output.
func Warn(ctx context.Context, message string) {
	log(ctx, &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_WARNING, Message: message})
}

// NotChecked warns that a Read or an Inspect could not look at something. Failing would be too much, since the run
// may be what mends the cluster, and silence would pass for "no drift".
func NotChecked(ctx context.Context, what string, cause error) {
	Warn(ctx, protocol.NotChecked+what+": "+cause.Error())
}
