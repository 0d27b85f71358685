package deploy

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// UpOptions are the choices of one update.
type UpOptions struct {
	// Refresh reads the live resources first.
	Refresh bool
	// ExpectNoChanges fails afterwards if the run changed anything.
	ExpectNoChanges bool
	// SkipPreview leaves each refusal to the update itself, which may then fail halfway.
	SkipPreview bool
}

// UpResult says how to use what an update has made.
type UpResult struct {
	// HasKubeconfig tells that there is a cluster to look into. That can be so after a failure too.
	HasKubeconfig bool
	// KubeconfigPath is set only for a local stack. No other stack's kubeconfig is written to a file.
	KubeconfigPath string
	// IsSandbox tells that the cluster is simulated.
	IsSandbox bool
	// AddonURLs has, by add-on, the URL that answered at IngressURL.
	AddonURLs  map[string]string
	IngressURL string
}

// Up creates or updates the stack. Its result counts even with an error.
func (r *Runner) Up(ctx context.Context, options UpOptions) (UpResult, error) {
	known, err := r.checkBeforeDeploying(ctx)
	if err != nil {
		return UpResult{}, err
	}
	if known.HasSandbox() {
		// The plugin would get the sandbox's programs too, but here the user sees why it takes a while.
		if _, err := toolchain.Sandbox(ctx, r.say); err != nil {
			return UpResult{}, err
		}
	}
	s, err := r.openOrCreate(ctx, known)
	if err != nil {
		return UpResult{}, err
	}
	defer s.close()

	if err := s.mendBeforeUp(ctx); err != nil {
		return UpResult{}, err
	}
	if err := s.checkAccount(ctx, options); err != nil {
		return UpResult{}, err
	}
	if err := s.previewAndConfirm(ctx, options); err != nil {
		return UpResult{}, err
	}
	if options.Refresh {
		// The user has asked to undo what others have written.
		stopForcing := s.engine.ForceFields()
		defer stopForcing()
		if err := s.restoreLostRules(ctx, options.ExpectNoChanges); err != nil {
			return UpResult{}, err
		}
	}
	if s.mayHaveBackups() {
		defer s.storeStateAfterRun(ctx)
	}

	kubeconfig, err := s.applyAndRestore(ctx, options)
	if err != nil {
		// If there is a cluster in spite of the failure, the user needs a way to look into it.
		kubeconfig, _ = s.engine.Kubeconfig(ctx)
		result, accessErr := s.provideAccess(kubeconfig)
		return result, errors.Join(engine.Failed("up", err), accessErr)
	}
	result, err := s.provideAccess(kubeconfig)
	if err != nil {
		return result, err
	}
	result.IsSandbox = known.HasSandbox()
	// Reading the outputs takes a while, and only an add-on whose answer is checked has a URL among them.
	if known.MayHave(protocol.AnswerType) {
		result.AddonURLs, result.IngressURL, err = s.readURLs(ctx)
	}
	return result, err
}

// apply runs the engine once, and returns the kubeconfig that the program exports.
func (s *session) apply(ctx context.Context, options UpOptions, more ...optup.Option) (kubeconfig string, err error) {
	opts := []optup.Option{
		optup.ProgressStreams(&engine.Progress{Out: s.Out}),
		optup.Color(s.Color),
		optup.SuppressProgress(),
	}
	if options.Refresh {
		opts = append(opts, optup.Refresh())
	}
	if options.ExpectNoChanges {
		opts = append(opts, optup.ExpectNoChanges())
	}
	return s.engine.Apply(ctx, append(opts, more...)...)
}

// provideAccess writes a local stack's kubeconfig to its file.
func (s *session) provideAccess(kubeconfig string) (UpResult, error) {
	if kubeconfig == "" {
		return UpResult{}, nil
	}
	if !s.Stack.IsLocal() {
		return UpResult{HasKubeconfig: true}, nil
	}
	path := s.engine.KubeconfigPath()
	if err := os.WriteFile(path, []byte(kubeconfig), 0o600); err != nil {
		return UpResult{}, err
	}
	return UpResult{HasKubeconfig: true, KubeconfigPath: path}, nil
}

// readURLs returns nothing for URLs that are secret, since they would be printed.
func (s *session) readURLs(ctx context.Context) (addons map[string]string, ingress string, err error) {
	outputs, err := s.engine.Outputs(ctx)
	if err != nil {
		return nil, "", engine.Failed("reading the outputs", err)
	}
	if outputs["addonURLs"].Secret || outputs["ingressURL"].Secret {
		return nil, "", nil
	}
	exported, _ := outputs["addonURLs"].Value.(map[string]any)
	addons = map[string]string{}
	for name, url := range exported {
		addons[name] = fmt.Sprint(url)
	}
	ingress, _ = outputs["ingressURL"].Value.(string)
	return addons, ingress, nil
}
