package harness

import (
	"context"
	"regexp"
	"sync"

	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	saltBytes = "testsalt"
	// ownPassphrase is that of every stack but dev and sandbox.
	ownPassphrase = "known to the tests alone"
)

func passphraseOf(stack string) string {
	if engine.IsLocal(stack) {
		return config.PublicPassphrase
	}
	return ownPassphrase
}

var crypters = map[string]func() pulumiconfig.Crypter{
	config.PublicPassphrase: crypterOf(config.PublicPassphrase),
	ownPassphrase:           crypterOf(ownPassphrase),
}

func crypterOf(passphrase string) func() pulumiconfig.Crypter {
	return sync.OnceValue(func() pulumiconfig.Crypter {
		return pulumiconfig.NewSymmetricCrypterFromPassphrase(passphrase, []byte(saltBytes))
	})
}

// ciphertexts keeps each text's ciphertext, so that a rewritten stack file holds the same salt and secrets.
var ciphertexts sync.Map

func encrypt(passphrase, text string) string {
	fresh, err := crypters[passphrase]().EncryptValue(context.Background(), text)
	if err != nil {
		panic(err)
	}
	kept, _ := ciphertexts.LoadOrStore([2]string{passphrase, text}, fresh)
	return kept.(string)
}

// Secret returns YAML for a value as `pulumi config set --secret` stores it. [Project.Configure] fits it to the stack.
func Secret(text string) string { return `{secure: "` + encrypt(ownPassphrase, text) + `"}` }

var ciphertext = regexp.MustCompile(`v1:[\w+/=]+:[\w+/=]+`)

// reencrypt puts each [Secret] in a config under another passphrase.
func reencrypt(stackConfig, passphrase string) string {
	return ciphertext.ReplaceAllStringFunc(stackConfig, func(found string) string {
		text, err := crypters[ownPassphrase]().DecryptValue(context.Background(), found)
		if err != nil {
			return found
		}
		return encrypt(passphrase, text)
	})
}

// StackFile is the package's [StackFile], with the secrets as this project's own file would have them.
func (p *Project) StackFile(stackConfig string) string {
	return StackFile(p.t, reencrypt(stackConfig, passphraseOf(p.Stack)))
}
