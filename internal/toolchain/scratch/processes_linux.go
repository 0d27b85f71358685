package scratch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// listProcesses leaves out those that it may not read, and those that end meanwhile.
func listProcesses() []process {
	var processes []process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		arguments, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		if err != nil {
			continue
		}
		environment, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if err != nil {
			continue
		}
		words := strings.Split(string(arguments)+string(environment), "\x00")
		processes = append(processes, process{id: id, words: words})
	}
	return processes
}
