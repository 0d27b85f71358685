//go:build linux

package lab

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
)

// RenameInterface gives eth0 another name until the next boot, as a new kernel or a new network card may.
func (h *Host) RenameInterface(name string) {
	t := h.lab.t
	t.Helper()
	namespace := fmt.Sprintf("--net=/proc/%d/ns/net", h.first.Process.Pid)
	cmd := exec.CommandContext(t.Context(), "nsenter", namespace, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`link set eth0 down
link set eth0 name %[1]s
link set %[1]s up
route replace default via %[2]s
`, name, h.lab.Gateway))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
}
