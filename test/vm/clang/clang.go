// Package clang runs a guest's compiler outside the guest. Cilium's agent compiles its datapath on each node, which
// takes seconds natively and many minutes under emulation.
package clang

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Compiler is the release that Cilium's own image has.
const Compiler = "clang-19"

// AddressFile is where the client, in an image, finds the server's address.
const AddressFile = "/etc/clang-server"

// Request is one call of the compiler.
type Request struct {
	Arguments []string
	// Sources holds the C files and headers in the include folders, by absolute path.
	Sources map[string][]byte
}

// Result is what the call printed, and its exit code.
type Result struct {
	Stdout, Stderr []byte
	ExitCode       int
}

// Server answers requests through ccache, one at a time, so that a second node gets the first one's objects.
type Server struct {
	// CacheDir outlasts the test.
	CacheDir string
	mutex    sync.Mutex
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request Request
	if err := gob.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	result, err := s.compile(r.Context(), request)
	if err != nil {
		result = Result{Stderr: []byte(err.Error()), ExitCode: 1}
	}
	_ = gob.NewEncoder(w).Encode(result) // The client reports a broken answer.
}

const objectFile = "output.o"

func (s *Server) compile(ctx context.Context, request Request) (Result, error) {
	dir, err := os.MkdirTemp("", "clang-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	if err := writeSources(dir, request.Sources); err != nil {
		return Result{}, err
	}

	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "ccache", append([]string{Compiler}, relocate(request.Arguments)...)...)
	cmd.Dir = dir
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(os.Environ(), "CCACHE_DIR="+s.CacheDir, "CCACHE_NOHASHDIR=1", "CCACHE_MAXSIZE=200M")
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	object, err := os.ReadFile(filepath.Join(dir, objectFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Result{}, err
	}
	stdout.Write(object)
	return Result{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}

func writeSources(dir string, sources map[string][]byte) error {
	for path, text := range sources {
		local := filepath.Join(dir, filepath.Clean("/"+path))
		if err := os.MkdirAll(filepath.Dir(local), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(local, text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// relocate makes the guest's paths relative, and names a file for the output, since ccache caches only files.
func relocate(arguments []string) []string {
	var moved []string
	for _, argument := range arguments {
		switch {
		case argument == "-":
			argument = objectFile
		case strings.HasPrefix(argument, "/"):
			argument = "." + argument
		case strings.HasPrefix(argument, "-I/"):
			argument = "-I." + strings.TrimPrefix(argument, "-I")
		}
		moved = append(moved, argument)
	}
	return moved
}
