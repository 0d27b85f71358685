package engine

import (
	"bytes"
	"io"
	"regexp"
)

var (
	colorCodes = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// idleLine is an operation under way with nothing to say, which Pulumi prints several times for each resource.
	idleLine = regexp.MustCompile(`ing( replacement| original)? \([0-9.]+s\)\s*(Skipping await logic\s*)?$`)
	// removalAdvice follows every destroy, and tells the user to remove the stack.
	removalAdvice = regexp.MustCompile(
		"^(The resources in the stack have been deleted, but|If you want to remove the stack completely)")
)

// Progress passes on the engine's output without the lines that say nothing.
type Progress struct {
	Out io.Writer
	// HideRemovalAdvice is for a local stack, which the command removes by itself.
	HideRemovalAdvice bool

	// pending is the start of a line whose end has not arrived.
	pending []byte
}

// Write never fails, because a closed pipe must not stop the engine halfway.
func (p *Progress) Write(data []byte) (int, error) {
	p.pending = append(p.pending, data...)
	for {
		newline := bytes.IndexByte(p.pending, '\n')
		if newline < 0 {
			return len(data), nil
		}
		line := p.pending[:newline+1]
		p.pending = p.pending[newline+1:]
		if !p.hides(line) {
			_, _ = p.Out.Write(line)
		}
	}
}

func (p *Progress) hides(line []byte) bool {
	plain := colorCodes.ReplaceAll(line, nil)
	return idleLine.Match(plain) || (p.HideRemovalAdvice && removalAdvice.Match(plain))
}
