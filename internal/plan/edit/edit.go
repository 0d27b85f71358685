// Package edit describes the changes of a stack file, key by key, and what each of them risks.
package edit

// Kind is the category of a risk. Package risk lists the kinds.
type Kind string

// Verdict is what is known about an edit.
type Verdict string

// The verdicts.
const (
	Harmless Verdict = "harmless"
	Risky    Verdict = "risky"
	// NotJudged is for an edit of which some part was not judged. The rest of it may have risks.
	NotJudged Verdict = "not-judged"
)

// Edit is a change of one key's effective value. Users' tools read its JSON form, so that must stay as it is.
type Edit struct {
	// Key is the path in the stack file, such as "cluster.pools.worker.count".
	Key string `json:"key"`
	// Before and After are fit to print: each is one short line, and holds no secret. A key that is not set has "".
	// For a list, they are the entries that are removed and added.
	Before  string  `json:"before,omitempty"`
	After   string  `json:"after,omitempty"`
	Verdict Verdict `json:"verdict"`
	Risks   []Risk  `json:"risks,omitempty"`
	// Unknown is a sentence that says what was not judged.
	Unknown string `json:"unknown,omitempty"`
}

// Risk is one thing that an edit may break.
type Risk struct {
	Kind Kind `json:"kind"`
	// Message is a whole sentence. It does not repeat the key or its values.
	Message string `json:"message"`
	// InResources tells that the rules about resources find this risk too, and name the servers or addresses.
	InResources bool `json:"-"`
}
