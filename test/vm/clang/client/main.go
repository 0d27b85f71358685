// Command client takes the place of clang in Cilium's image. It sends each call to the test's server, which compiles.
package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/test/vm/clang"
)

func main() {
	result, err := compile(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	_, _ = os.Stderr.Write(result.Stderr)
	if _, err := os.Stdout.Write(result.Stdout); err != nil {
		log.Fatal(err)
	}
	os.Exit(result.ExitCode)
}

func compile(arguments []string) (clang.Result, error) {
	var result clang.Result
	call := clang.Request{Arguments: arguments, Sources: map[string][]byte{}}
	for _, argument := range arguments {
		if dir, ok := strings.CutPrefix(argument, "-I"); ok {
			if err := readSources(dir, call.Sources); err != nil {
				return result, err
			}
		}
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(call); err != nil {
		return result, err
	}
	address, err := os.ReadFile(clang.AddressFile)
	if err != nil {
		return result, err
	}

	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+string(address), &body)
	if err != nil {
		return result, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	err = gob.NewDecoder(response.Body).Decode(&result)
	return result, err
}

// readSources skips files that vanish, since the agent adds and removes endpoints' folders meanwhile.
func readSources(dir string, sources map[string][]byte) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		extension := filepath.Ext(path)
		if err == nil && (extension == ".c" || extension == ".h") {
			sources[path], err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
