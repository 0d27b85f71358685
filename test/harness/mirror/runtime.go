package mirror

import (
	"runtime"

	"github.com/slipway-platform/slipway/config/downloads"
)

// Copy offers the file that was last added under a name as that of another release too.
func (m *Mirror) Copy(name string, project downloads.Project, version string) {
	from := downloads.Paths("", runtime.GOARCH)[name]
	to := project.Paths(version, runtime.GOARCH)[name]
	m.files["/"+to] = m.files["/"+from]
	m.sums[to] = m.sums[from]
}
