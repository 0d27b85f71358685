package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/kube"
)

// Stored is what Helm keeps of a release in the cluster.
type Stored struct {
	// Revision and Status are those of the last revision. Revision is 0 if there is no release.
	Revision int
	Status   string
	// Finished tells that the last revision ran to its end.
	Finished bool
	// HasForeign tells that something other than Slipway has finished a revision.
	HasForeign bool
	// Manifest is the YAML of the objects, without hooks, in the last revision that Slipway finished. If there is no
	// such revision, it is that of the last one. It may hold secrets.
	Manifest string
	// CRDs is the YAML in the crds folder of that revision's chart.
	CRDs string
}

// ReadStored reads a release's records.
func ReadStored(ctx context.Context, client *kube.Client, namespace, release string) (Stored, error) {
	records, err := history(ctx, client, namespace, release)
	if err != nil || len(records) == 0 {
		return Stored{}, err
	}
	last := records[len(records)-1]
	stored := Stored{Revision: last.revision(), Status: last.status(), Finished: last.finished()}
	if _, err := last.decode(); err != nil {
		return Stored{}, last.errDamaged()
	}

	source := last
	for _, candidate := range slices.DeleteFunc(records, func(r record) bool { return !r.finished() }) {
		if candidate.foreign() {
			stored.HasForeign = true
		} else {
			source = candidate
		}
	}
	stored.Manifest, err = source.manifest()
	if err != nil {
		return Stored{}, err
	}
	stored.CRDs, err = source.crds()
	return stored, err
}

func (r record) crds() (string, error) {
	content, err := r.decode()
	if err != nil {
		return "", r.errDamaged()
	}
	field, found := content.fields["chart"]
	if !found {
		return "", nil
	}
	var chart struct {
		Files []struct {
			Name string
			Data []byte
		}
	}
	if err := json.Unmarshal(field, &chart); err != nil {
		return "", r.errDamaged()
	}
	var documents []string
	for _, file := range chart.Files {
		isYAML := slices.Contains([]string{".yaml", ".yml"}, path.Ext(file.Name))
		if strings.HasPrefix(file.Name, "crds/") && isYAML {
			documents = append(documents, string(file.Data))
		}
	}
	return strings.Join(documents, "\n---\n"), nil
}

func (r record) manifest() (string, error) {
	content, err := r.decode()
	if err != nil {
		return "", r.errDamaged()
	}
	field, found := content.fields["manifest"]
	if !found {
		// Helm leaves the field out for a chart without objects.
		return "", nil
	}
	var manifest string
	if err := json.Unmarshal(field, &manifest); err != nil {
		return "", r.errDamaged()
	}
	return manifest, nil
}

// errDamaged stands in for a decoder's error, which may quote the record.
func (r record) errDamaged() error {
	return fmt.Errorf("the Secret %s/%s, in which Helm keeps the release, is damaged", r.Namespace, r.Name)
}
