package engine

import "os"

// forceVariable has the Kubernetes plugin write a field even if another field manager owns it.
const forceVariable = "PULUMI_K8S_ENABLE_PATCH_FORCE"

// UserSetsForce tells whether the user has decided for every run what happens at a field that another writer owns.
func UserSetsForce() bool { return os.Getenv(forceVariable) != "" }

// ForceFields has the runs take the fields of Kubernetes objects from their other writers, until stop is called. It
// does nothing if [UserSetsForce].
func (s *Stack) ForceFields() (stop func()) {
	if UserSetsForce() {
		return func() {}
	}
	s.Workspace().SetEnvVar(forceVariable, "true")
	return func() { s.Workspace().UnsetEnvVar(forceVariable) }
}
