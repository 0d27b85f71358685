package manifests

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// ReadText reads a file that the user named. As kubectl does, it goes by a byte order mark. It also drops the carriage
// returns of Windows.
func ReadText(path string) ([]byte, error) {
	data, err := config.ReadInput(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// Documents returns each YAML document of a file's text as JSON. Its errors quote nothing of the text.
func Documents(path string, data []byte) ([][]byte, error) {
	if err := config.CheckYAMLLimits(data); err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	if bytes.Contains(data, []byte("\r---")) {
		// Kubernetes' reader would see one document, and drop the rest.
		return nil, fmt.Errorf("%s ends its lines with a carriage return alone; save it with line feeds", path)
	}
	data = fmt.Appendln(bytes.Clone(data))
	var documents [][]byte
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML; put each --- on a line of its own", path)
		}
		document, err := yaml.YAMLToJSON(text)
		if err != nil {
			before, _, _ := bytes.Cut(data, text)
			where := NearLine(err, bytes.Count(before, []byte("\n")))
			return nil, fmt.Errorf("%s is not valid YAML%s; %s", path, where, adviceFor(text))
		}
		documents = append(documents, document)
	}
}

var tabIndent = regexp.MustCompile(`(?m)^ *\t`)

// adviceFor names what people cannot see in a document that is not valid.
func adviceFor(document []byte) string {
	switch {
	case !utf8.Valid(document):
		return "save it as UTF-8"
	case tabIndent.Match(document):
		return "indent with spaces, not tabs"
	case bytes.ContainsRune(document, '\u00a0'):
		return "replace its no-break spaces with plain ones"
	}
	return "correct it"
}

// Encrypted tells whether SOPS has replaced any value in text.
func Encrypted(text []byte) bool { return bytes.Contains(text, []byte("ENC[AES256_GCM,")) }

var linePattern = regexp.MustCompile(`yaml: line (\d+):`)

// NearLine keeps only the line number of a YAML error, as the rest can quote a secret.
func NearLine(err error, offset int) string {
	match := linePattern.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	line, _ := strconv.Atoi(match[1])
	return fmt.Sprintf(" near line %d", offset+line)
}
