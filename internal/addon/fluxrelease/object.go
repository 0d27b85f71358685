package fluxrelease

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// object is one Kubernetes object, from a YAML document or a kustomize generator.
type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`

	// file is the path that the object came from.
	file string
	// body is the whole object, as JSON.
	body []byte
	// unset lists the variables that the object lacks, and err is why it cannot be read. Both are reported only if
	// the release turns out to need the object.
	unset []string
	err   error
}

type metadata struct {
	Name        string         `json:"name"`
	Namespace   string         `json:"namespace"`
	Labels      map[string]any `json:"labels"`
	Annotations map[string]any `json:"annotations"`
}

func newObject(file string, body []byte) *object {
	parsed := &object{file: file, body: body}
	parsed.err = parsed.decode(parsed)
	return parsed
}

// messagef starts a message with the file and the object.
func (o *object) messagef(format string, args ...any) string {
	return fmt.Sprintf("%s: %s %q: %s", o.file, o.Kind, o.Metadata.Name, fmt.Sprintf(format, args...))
}

func (o *object) errorf(format string, args ...any) error {
	return errors.New(o.messagef(format, args...))
}

func (o *object) errSOPS() error {
	return o.errorf("it is encrypted with SOPS, which Slipway cannot decrypt; " +
		"use a decrypted copy of the folder, kept out of Git")
}

// decode fills what it can even when it fails. Its errors hold no data, which may be secret.
func (o *object) decode(into any) error {
	err := utiljson.Unmarshal(o.body, into)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return o.errorf("%s has the wrong type (%s); check its quotes and indentation", wrong.Field, wrong.Value)
	}
	return o.errorf("a field cannot be decoded; check that Secret data is base64, or use stringData")
}

// readObjects returns the documents of a file that are maps.
func readObjects(path string) ([]*object, error) {
	data, err := manifests.ReadText(path)
	if err != nil {
		return nil, err
	}
	documents, err := manifests.Documents(path, data)
	if err != nil {
		return nil, err
	}
	var objects []*object
	for _, body := range documents {
		if bytes.HasPrefix(body, []byte("{")) {
			objects = append(objects, newObject(path, body))
		}
	}
	return objects, nil
}
