//go:build !linux && !darwin

package scratch

// listProcesses finds none on this system. A plugin ends by itself some minutes after its engine.
func listProcesses() []process { return nil }
