package kubeadm

import "fmt"

// reporter passes messages on to the user. It drops those for which it has no function.
type reporter struct {
	progress, warn func(message string)
}

func (r reporter) progressf(format string, args ...any) {
	if r.progress != nil {
		r.progress(fmt.Sprintf(format, args...))
	}
}

func (r reporter) warnf(format string, args ...any) {
	if r.warn != nil {
		r.warn(fmt.Sprintf(format, args...))
	}
}
