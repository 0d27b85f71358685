package fresh

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// binary is an executable that Go has built.
type binary struct {
	path string
	info *buildinfo.BuildInfo
	// id is a hash of all that it was linked from.
	id string
}

// buildID has four parts, of which the first is the hash of the linker's inputs. It lies in a file's first pages.
var buildID = regexp.MustCompile(`([\w-]{20})/[\w-]{20}/[\w-]{20}/[\w-]{20}`)

const headBytes = 64 << 10

func inspect(path string) (*binary, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := buildinfo.Read(file)
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err != nil {
		return nil, err
	}
	match := buildID.FindSubmatch(head)
	if match == nil {
		return nil, errors.New("it has no build ID")
	}
	return &binary{path: path, info: info, id: string(match[1])}, nil
}

// namedFiles is the path of a program that was built as `go build main.go`.
const namedFiles = "command-line-arguments"

// moduleAround finds the folder of the binary's own module, in dir or above it. A program that was built from named
// files tells no module, and is taken for the package in dir.
func (b *binary) moduleAround(dir string) (root string, found bool) {
	if b.info.Path == namedFiles {
		return dir, hasSource(dir)
	}
	for {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err == nil && modfile.ModulePath(data) == b.info.Main.Path {
			return dir, hasSource(filepath.Join(dir, b.mainPackage()))
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}

// mainPackage starts from the module's folder.
func (b *binary) mainPackage() string {
	if b.info.Path == namedFiles {
		return "."
	}
	return "." + strings.TrimPrefix(b.info.Path, b.info.Main.Path)
}

// repeatedFlags are the flags of a build that its binary records, and that change what is compiled.
var repeatedFlags = []string{
	"-asan", "-asmflags", "-cover", "-gcflags", "-ldflags", "-msan", "-race", "-tags", "-trimpath",
}

// output is what a command has printed.
type output struct{ stdout, stderr []byte }

// runGo runs a go command on the main package with the binary's own settings, for which Go's cache is likely warm.
func (b *binary) runGo(ctx context.Context, module, verb string, args ...string) (output, error) {
	flags := []string{verb, "-buildvcs=false"}
	env := []string{"GOFLAGS="}
	for _, setting := range b.info.Settings {
		switch {
		case setting.Key == "vcs":
			flags = append(flags, "-buildvcs=auto")
		case slices.Contains(repeatedFlags, setting.Key):
			flags = append(flags, setting.Key+"="+setting.Value)
		case strings.HasPrefix(setting.Key, "GO") || strings.HasPrefix(setting.Key, "CGO_"):
			env = append(env, setting.Key+"="+setting.Value)
		}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", slices.Concat(flags, args, []string{b.mainPackage()})...)
	cmd.Dir = module
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		failure := fmt.Errorf("go %s: %w\n%s", verb, err, bytes.TrimSpace(stderr.Bytes()))
		return output{}, errors.Join(context.Cause(ctx), failure)
	}
	return output{stdout: stdout.Bytes(), stderr: stderr.Bytes()}, nil
}

// usualLinkerFlags are tried in turn, since a binary that was built with -trimpath does not record its own.
var usualLinkerFlags = []string{"-w -s", "", "-s -w"}

// isBuiltFrom asks Go for the id of a build of the source as it is. That compiles the packages, but links nothing.
func (b *binary) isBuiltFrom(ctx context.Context, module string) (bool, error) {
	if _, err := b.runGo(ctx, module, "list", "-export"); err != nil {
		return false, err
	}
	for _, flags := range usualLinkerFlags {
		args := []string{"-n", "-o", os.DevNull}
		if !b.records("-ldflags") {
			args = append(args, "-ldflags="+flags)
		}
		printed, err := b.runGo(ctx, module, "build", args...)
		if err != nil {
			return false, err
		}
		if bytes.Contains(printed.stderr, []byte("-buildid="+b.id+"/")) {
			return true, nil
		}
	}
	return false, nil
}

func (b *binary) buildAgain(ctx context.Context, module, target string) error {
	args := []string{"-o", target}
	if !b.records("-ldflags") {
		// Without its symbols, the binary links in half the time.
		args = append(args, "-ldflags=-w -s")
	}
	_, err := b.runGo(ctx, module, "build", args...)
	return err
}

func (b *binary) records(key string) bool {
	for _, setting := range b.info.Settings {
		if setting.Key == key {
			return true
		}
	}
	return false
}

// listedPackage is what `go list` tells of a package.
type listedPackage struct {
	Dir        string
	EmbedFiles []string
	Module     struct {
		Main    bool
		GoMod   string
		Replace *struct{ Version string }
	}
}

// isLocal is false for a package of Go itself or of a released module, which go.sum pins.
func (p listedPackage) isLocal() bool {
	return p.Module.Main || (p.Module.Replace != nil && p.Module.Replace.Version == "")
}

// listSources finds all files on this machine that a build would read, and that can change.
func (b *binary) listSources(ctx context.Context, module string) ([]source, error) {
	printed, err := b.runGo(ctx, module, "list", "-deps", "-json=Dir,EmbedFiles,Module")
	if err != nil {
		return nil, err
	}
	sources := []source{{Dir: module, Extension: ".work"}}
	for decoder := json.NewDecoder(bytes.NewReader(printed.stdout)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		if !listed.isLocal() {
			continue
		}
		root := filepath.Dir(listed.Module.GoMod)
		sources = append(sources, source{listed.Dir, ".go"}, source{root, ".mod"}, source{root, ".sum"})
		for _, name := range listed.EmbedFiles {
			sources = append(sources, source{filepath.Join(listed.Dir, filepath.Dir(name)), filepath.Ext(name)})
			// A folder that is embedded takes in any file or folder that is added to it.
			for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
				sources = append(sources, source{filepath.Join(listed.Dir, dir), allNames})
			}
		}
	}
	return sources, nil
}
