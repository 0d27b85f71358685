package kubespray

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// maxExpansion bounds the bytes that all expressions of a file read and make.
	maxExpansion = 4 << 20
	// valueBytes and problemBytes are what a value and an error count for, besides their text.
	valueBytes   = 32
	problemBytes = 256
	// maxBinaryExponent is that of the longest number that may be written.
	maxBinaryExponent = 440
)

var (
	errExpansion = fmt.Errorf("its expressions grow past the limit of %d MB; write their results out, "+
		"as `terraform console` prints them", maxExpansion>>20)
	hugeNumberAsText = regexp.MustCompile(`^[+-]?[\d.]+[eEpP][+-]?\d{3,}$`)
)

// budget adds up the work of evaluating a file, which HCL itself does not bound.
type budget struct {
	spent int
	// err is the first refusal. After it, nothing more is evaluated.
	err error
}

// use is what HCL does with the result of an expression.
type use int

const (
	copied use = iota
	// computed text is converted to a number.
	computed
	// unified is a result of a condition. HCL compares the type of each value in it with that of every other.
	unified
)

// metered is an expression that charges a budget each time that it is evaluated.
type metered struct {
	hclsyntax.Expression
	budget *budget
	use    use
}

// meter puts a meter on each expression whose result HCL repeats, copies or converts.
func (b *budget) meter(attributes hclsyntax.Attributes) {
	var nodes []hclsyntax.Node
	_ = hclsyntax.VisitAll(attributes, func(node hclsyntax.Node) hcl.Diagnostics {
		nodes = append(nodes, node)
		return nil
	})
	for _, node := range nodes {
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			b.wrap(copied, &e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
		case *hclsyntax.ConditionalExpr:
			b.wrap(unified, &e.TrueResult, &e.FalseResult)
		case *hclsyntax.BinaryOpExpr:
			b.wrap(computed, &e.LHS, &e.RHS)
		case *hclsyntax.UnaryOpExpr:
			b.wrap(computed, &e.Val)
		case *hclsyntax.IndexExpr:
			b.wrap(computed, &e.Key)
		case *hclsyntax.SplatExpr:
			b.wrap(copied, &e.Source, &e.Each)
		case *hclsyntax.TemplateExpr:
			for i := range e.Parts {
				b.wrap(copied, &e.Parts[i])
			}
		case *hclsyntax.ObjectConsExpr:
			for i := range e.Items {
				b.wrap(copied, &e.Items[i].KeyExpr)
			}
		case *hclsyntax.RelativeTraversalExpr:
			b.checkIndexes(e.Traversal)
		case *hclsyntax.ScopeTraversalExpr:
			b.checkIndexes(e.Traversal)
		}
	}
}

func (b *budget) wrap(how use, expressions ...*hclsyntax.Expression) {
	for _, expression := range expressions {
		if *expression != nil {
			*expression = &metered{Expression: *expression, budget: b, use: how}
		}
	}
}

// checkIndexes looks at the indexes that are written out, which are no expressions.
func (b *budget) checkIndexes(traversal hcl.Traversal) {
	for _, step := range traversal {
		if index, isIndex := step.(hcl.TraverseIndex); isIndex && isHuge(index.Key, computed) {
			b.refuse(index.SrcRange, errLongNumber)
		}
	}
}

func (b *budget) refuse(where hcl.Range, err error) {
	if b.err == nil {
		b.err = fmt.Errorf("%s:%d: %w", where.Filename, where.Start.Line, err)
	}
}

// Value returns an unknown value past a limit, which HCL passes on without any work.
func (m *metered) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.err != nil {
		return cty.DynamicVal, nil //nolint:nilerr // The budget keeps the error for the caller.
	}
	result, problems := m.Expression.Value(scope)
	where := m.Range()
	m.budget.spent += where.End.Byte - where.Start.Byte + len(problems)*problemBytes
	values := m.budget.charge(result)
	if m.use == unified {
		m.budget.spent += values * values
	}
	if isHuge(result, m.use) {
		m.budget.refuse(where, errLongNumber)
	}
	if m.budget.spent > maxExpansion {
		m.budget.refuse(where, errExpansion)
	}
	if m.budget.err != nil {
		return cty.DynamicVal, nil //nolint:nilerr // The budget keeps the error for the caller.
	}
	return result, problems
}

// charge adds the size of a result, and returns how many values it has. It stops at the limit.
func (b *budget) charge(result cty.Value) (values int) {
	b.spent += valueBytes
	values = 1
	switch {
	case result.IsNull() || !result.IsKnown():
	case result.Type() == cty.String:
		b.spent += len(result.AsString())
	case result.CanIterateElements():
		for entries := result.ElementIterator(); b.spent <= maxExpansion && entries.Next(); {
			key, entry := entries.Element()
			if key.Type() == cty.String {
				b.spent += len(key.AsString())
			}
			values += b.charge(entry)
		}
	}
	return values
}

// isHuge is true for a number that takes long to write out, and for text that would be converted to one.
func isHuge(result cty.Value, how use) bool {
	switch {
	case result.IsNull() || !result.IsKnown():
		return false
	case result.Type() == cty.Number:
		exponent := result.AsBigFloat().MantExp(nil)
		return max(exponent, -exponent) > maxBinaryExponent
	}
	return how == computed && result.Type() == cty.String && hugeNumberAsText.MatchString(result.AsString())
}
