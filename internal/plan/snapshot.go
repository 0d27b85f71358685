package plan

import "encoding/json"

// snapshot is how the program of one revision hands its plan to that of another, so its JSON names never change.
type snapshot struct {
	Resources []Resource `json:"resources"`
	Warnings  []string   `json:"warnings"`
	// Options has an entry for each resource, in the same order.
	Options []Options `json:"options"`
}

// Encode writes a plan's resources, with their options, and its warnings.
func (p *Plan) Encode() ([]byte, error) {
	encoded := snapshot{Resources: p.Resources, Warnings: p.Warnings}
	for _, r := range p.Resources {
		encoded.Options = append(encoded.Options, r.Options)
	}
	return json.Marshal(encoded)
}

// Decode reads what the Encode of any revision wrote.
func Decode(data []byte) (*Plan, error) {
	var decoded snapshot
	if err := json.Unmarshal(data, &decoded); err != nil {
		return nil, err
	}
	for i := range min(len(decoded.Resources), len(decoded.Options)) {
		decoded.Resources[i].Options = decoded.Options[i]
	}
	return &Plan{Resources: decoded.Resources, Warnings: decoded.Warnings}, nil
}
