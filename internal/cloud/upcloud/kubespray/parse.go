package kubespray

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/slipway-platform/slipway/config"
)

// Limits on a tfvars file. HCL's parser recurses for each level and each operator, and its numbers have no end.
const (
	maxBytes        = 256 << 10
	maxDepth        = 32
	maxOperators    = 1000
	maxNumberLength = 32
)

var (
	errTooDeep    = fmt.Errorf("it is nested past the limit of %d levels; flatten it", maxDepth)
	errLongNumber = fmt.Errorf("a number is past the limit of %d characters and an exponent of 99; correct it",
		maxNumberLength)
	longExponent = regexp.MustCompile(`[eEpP][+-]?\d{3,}$`)
)

// parse reads a tfvars file in either of Terraform's syntaxes.
func parse(path string) (*value, error) {
	data, err := config.ReadInput(path)
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d KB for a tfvars file", path, maxBytes>>10)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	read := parseHCL
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		read = parseJSON
	}
	file, err := read(path, data)
	if err != nil {
		return nil, err
	}
	attributes, problems := file.Body.JustAttributes()
	if problems.HasErrors() {
		return nil, problems
	}
	var work budget
	// JSON has no expressions here. JustAttributes refuses blocks, so the attributes hold all that is evaluated.
	if body, isHCL := file.Body.(*hclsyntax.Body); isHCL {
		work.meter(body.Attributes)
	}
	if work.err != nil {
		return nil, work.err
	}
	tree := map[string]any{}
	for name, attribute := range attributes {
		evaluated, problems := attribute.Expr.Value(nil)
		if work.err != nil {
			return nil, work.err
		}
		if problems.HasErrors() {
			return nil, problems
		}
		tree[name] = toPlain(evaluated)
	}
	return newValue("", tree), nil
}

func parseHCL(path string, data []byte) (*hcl.File, error) {
	if bytes.Contains(data, []byte("\r")) && !bytes.Contains(data, []byte("\n")) {
		// A comment would run to the end of the file.
		return nil, fmt.Errorf("%s ends its lines with a carriage return alone; save it with line feeds", path)
	}
	tokens, problems := hclsyntax.LexConfig(data, path, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, explainLexing(path, data, problems)
	}
	var size hclSize
	for _, token := range tokens {
		if err := size.add(token); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, token.Range.Start.Line, err)
		}
	}
	file, problems := hclparse.NewParser().ParseHCL(data, path)
	if problems.HasErrors() {
		return nil, problems
	}
	return file, nil
}

// explainLexing names a no-break space, which HCL calls only an invalid character.
func explainLexing(path string, data []byte, problems hcl.Diagnostics) error {
	where := problems[0].Subject
	if where != nil && bytes.HasPrefix(data[where.Start.Byte:], []byte("\u00a0")) {
		return fmt.Errorf("%s:%d: it has a no-break space; replace it with a plain one", path, where.Start.Line)
	}
	return problems
}

// hclSize follows the tokens of a file.
type hclSize struct{ depth, operators int }

func (s *hclSize) add(token hclsyntax.Token) error {
	switch token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
		s.depth++
	case hclsyntax.TokenTemplateControl:
		// An %{if} nests what follows it.
		s.depth++
		s.operators++
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
		s.depth = max(s.depth-1, 0)
	case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
		hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenDot, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		s.operators++
	case hclsyntax.TokenNumberLit:
		return checkNumber(string(token.Bytes))
	default:
	}
	if s.depth > maxDepth {
		return errTooDeep
	}
	if s.operators > maxOperators {
		return fmt.Errorf("it has more than the limit of %d operators; write the values out", maxOperators)
	}
	return nil
}

func checkNumber(text string) error {
	if len(text) > maxNumberLength || longExponent.MatchString(text) {
		return errLongNumber
	}
	return nil
}

func parseJSON(path string, data []byte) (*hcl.File, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := checkJSON(decoder); err != nil {
		line := 1 + bytes.Count(data[:decoder.InputOffset()], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	file, problems := hclparse.NewParser().ParseJSON(data, path)
	if problems.HasErrors() {
		return nil, problems
	}
	return file, nil
}

// checkJSON stops at the first token that is not valid, or that is past a limit.
func checkJSON(decoder *json.Decoder) error {
	depth := 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > maxDepth {
			return errTooDeep
		}
		if number, isNumber := token.(json.Number); isNumber && checkNumber(number.String()) != nil {
			return errLongNumber
		}
	}
}

// toPlain converts one of Terraform's values to what encoding/json decodes to.
func toPlain(evaluated cty.Value) any {
	kind := evaluated.Type()
	switch {
	case evaluated.IsNull() || !evaluated.IsKnown():
		return nil
	case kind == cty.String:
		return evaluated.AsString()
	case kind == cty.Bool:
		return evaluated.True()
	case kind == cty.Number:
		number, _ := evaluated.AsBigFloat().Float64()
		return number
	case kind.IsObjectType() || kind.IsMapType():
		entries := map[string]any{}
		for key, entry := range evaluated.AsValueMap() {
			entries[key] = toPlain(entry)
		}
		return entries
	}
	var items []any
	for _, item := range evaluated.AsValueSlice() {
		items = append(items, toPlain(item))
	}
	return items
}
