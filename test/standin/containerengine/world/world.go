// Package world is the file that the stand-in container engine and the tests share.
package world

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// EnvVar holds the file's path.
const EnvVar = "SLIPWAY_STANDIN_WORLD"

// World is all that the stand-in knows, for both engines.
type World struct {
	// Kubeconfig is every node's admin.conf, and APIPort is where its server listens on 127.0.0.1.
	Kubeconfig, APIPort string
	// Failures maps a part of a command line to what such a command prints before it fails.
	Failures map[string]string
	// DockerIsPodman makes docker an alias of podman, as the podman-docker package does.
	DockerIsPodman bool
	// Rootless and Memory, in bytes, are what both engines say of themselves.
	Rootless bool
	Memory   int64
	// Delays maps a whole command line to how long its answer takes.
	Delays map[string]time.Duration
	// NodesHang keeps the nodes' logs from ever saying that they have booted.
	NodesHang bool

	Containers []Container
	Calls      []Call
}

// Container records a container that `run` was asked for. Nothing runs in it.
type Container struct {
	Engine, ID, Name, Image string
	// Args are those of `run`.
	Args    []string
	Labels  map[string]string
	Files   map[string]string
	Running bool
}

// Call is one start of the stand-in.
type Call struct {
	Engine string
	Args   []string
	Stdin  string
}

// Edit changes the file under a lock, since kind works on its nodes all at once.
func Edit(path string, change func(*World)) error {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	err := editLocked(path, change)
	return errors.Join(err, lock.Unlock())
}

func editLocked(path string, change func(*World)) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var w World
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	change(&w)
	data, err = json.Marshal(w)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
