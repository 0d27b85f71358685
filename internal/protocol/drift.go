package protocol

// NotChecked starts the warning of a resource that could not be compared with what is live. A preview finds such
// warnings by it, and does not call the stack free of drift.
const NotChecked = "Not checked for drift: "
