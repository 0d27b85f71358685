package kind

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	"sigs.k8s.io/kind/pkg/log"

	"github.com/slipway-platform/slipway/internal/toolchain/containers"
	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// call runs one operation of the kind library, which has no deadlines of its own. The kubeconfig path is a
// throwaway, since the library would otherwise edit the user's.
func call[T any](ctx context.Context, engine containers.Engine, what string, limit time.Duration,
	do func(provider *cluster.Provider, kubeconfigPath string) (T, error),
) (T, error) {
	var none T
	folder, err := scratch.New()
	if err != nil {
		return none, err
	}
	defer func() { _ = folder.Remove() }()

	progress := &logger{ctx: ctx}
	runtime := cluster.ProviderWithDocker()
	if engine == containers.Podman {
		runtime = cluster.ProviderWithPodman()
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		provider := cluster.NewProvider(cluster.ProviderWithLogger(progress), runtime)
		value, err := do(provider, filepath.Join(folder.Path, "kubeconfig"))
		done <- result{value, err}
	}()
	select {
	case outcome := <-done:
		if outcome.err != nil {
			return none, fmt.Errorf("%s: %s", what, redact(outcome.err.Error()+commandOutput(outcome.err)))
		}
		return outcome.value, nil
	case <-ctx.Done():
		return none, fmt.Errorf("%s: %w; last seen: %s", what, ctx.Err(), progress.lastLine())
	case <-time.After(limit):
		return none, fmt.Errorf("%s: not done after %s; last seen: %s", what, limit, progress.lastLine())
	}
}

var (
	bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	proxyLogin     = regexp.MustCompile(`(?i)(_proxy=(?:\w+://)?)\S+@`)
)

// redact hides kubeadm's token, and the login of the proxy that kind passes to each node on the command line.
func redact(text string) string {
	text = bootstrapToken.ReplaceAllString(text, "[token]")
	return proxyLogin.ReplaceAllString(text, "${1}[login]@")
}

// noise is what kubeadm prints after its reason, since kind runs it verbosely: a stack trace, and debug lines.
var noise = regexp.MustCompile(`(?m)^(\S+\n\t\S+:\d+|I\d{4} .*)(\n|$)`)

// commandOutput returns the last lines of the command that failed, which kind leaves out of its errors.
func commandOutput(err error) string {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(noise.ReplaceAllString(string(failed.Output), "")), "\n")
	return "\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")
}

// logger shows kind's steps as progress, and drops its debug output, which holds keys.
type logger struct {
	ctx  context.Context
	last atomic.Pointer[string]
}

func (l *logger) V(level log.Level) log.InfoLogger {
	if level > 0 {
		return log.NoopInfoLogger{}
	}
	return l
}

func (l *logger) Info(message string) {
	message = strings.Trim(message, " \n•✓✗")
	l.last.Store(&message)
	lifecycle.Progress(l.ctx, message)
}

func (l *logger) Warn(message string) {
	// kind says this on every call, even one that only lists nodes.
	if message != "enabling experimental podman provider" {
		lifecycle.Warn(l.ctx, message)
	}
}

func (l *logger) lastLine() string {
	if message := l.last.Load(); message != nil {
		return *message
	}
	return "no answer from the container engine"
}

func (l *logger) Infof(format string, args ...any)  { l.Info(fmt.Sprintf(format, args...)) }
func (l *logger) Warnf(format string, args ...any)  { l.Warn(fmt.Sprintf(format, args...)) }
func (l *logger) Error(message string)              { l.Warn(message) }
func (l *logger) Errorf(format string, args ...any) { l.Warnf(format, args...) }
func (l *logger) Enabled() bool                     { return true }
