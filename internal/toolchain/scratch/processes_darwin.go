package scratch

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// countBytes is the size of the number of arguments, with which kern.procargs2 starts.
const countBytes = 4

// listProcesses leaves out those that it may not read, and those that end meanwhile.
func listProcesses() []process {
	var processes []process
	running, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for _, entry := range running {
		id := int(entry.Proc.P_pid)
		data, err := unix.SysctlRaw("kern.procargs2", id)
		if err != nil || len(data) < countBytes {
			continue
		}
		words := strings.Split(string(data[countBytes:]), "\x00")
		processes = append(processes, process{id: id, words: words})
	}
	return processes
}
