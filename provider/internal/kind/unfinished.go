package kind

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

// maker is a file that says which stack last found a cluster's name free and began to make it. Containers do not
// tell that, and the state knows theirs only once the cluster is whole.
type maker struct{ path, stack string }

func makerOf(urn, name string) (maker, error) {
	home, err := toolchain.Home()
	if err != nil {
		return maker{}, err
	}
	project, err := os.Getwd()
	if err != nil {
		return maker{}, err
	}
	return maker{path: filepath.Join(home, "kind-makers", name), stack: project + "\n" + urn + "\n"}, nil
}

func (m maker) record() error {
	if err := os.MkdirAll(filepath.Dir(m.path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(m.path, []byte(m.stack), 0o600)
}

// forgetMaker follows the removal of a cluster. A file that stays is overwritten by the next cluster of that name.
func forgetMaker(name string) {
	if file, err := makerOf("", name); err == nil {
		_ = os.Remove(file.path)
	}
}

// Abandon removes a cluster that this stack had begun to make when it was killed.
func (Cluster) Abandon(ctx context.Context, urn string, in protocol.Kind) error {
	file, err := makerOf(urn, in.Name)
	if err != nil {
		return err
	}
	recorded, err := os.ReadFile(file.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if string(recorded) != file.stack {
		return nil
	}
	engine, err := containers.Find(ctx, in.Engine)
	if err != nil {
		return err
	}
	return remove(ctx, engine, in.Name)
}
