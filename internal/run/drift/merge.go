package drift

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// corrected returns the live object as it would be without drift. It has the manifest's fields, lacks those that a
// person added, and keeps all others.
func corrected(wanted, live *unstructured.Unstructured, owned owners) *unstructured.Unstructured {
	fields := maps.Clone(wanted.Object)
	metadata, _ := fields["metadata"].(map[string]any)
	// The rest of the metadata names the object, or belongs to the API server and to controllers.
	fields["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": metadata["annotations"]}
	if wanted.GetKind() == "ClusterRole" && fields["aggregationRule"] != nil {
		fields["rules"] = live.Object["rules"]
	}
	return &unstructured.Unstructured{Object: mergeMap(fields, live.Object, owned)}
}

func merge(wanted, live any, owned owners) any {
	switch wanted := wanted.(type) {
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		switch {
		case owned.ownWhole() && owned.areAll(controller):
			return live
		case owned.ownWhole() && owned.areAll(person, stranger):
			// A map such as a selector has one owner, so nothing tells which entries the edit added.
			return wanted
		}
		return mergeMap(wanted, liveMap, owned)
	case []any:
		liveList, _ := live.([]any)
		if keys, byItem := owned.listKeys(); byItem {
			return mergeList(wanted, liveList, keys, owned)
		}
		if len(liveList) == 0 {
			return wanted
		}
	}
	if owned.areAll(installer, controller) {
		return live
	}
	return wanted
}

func mergeMap(wanted, live map[string]any, owned owners) map[string]any {
	merged := map[string]any{}
	for name, value := range live {
		if wanted[name] != nil {
			continue
		}
		if kept, stays := withoutEdits(value, ownersToHeed(name, owned)); stays {
			merged[name] = kept
		}
	}
	for name, value := range wanted {
		switch {
		case value == nil:
			// A template leaves a null where it has nothing to say.
		case name == caBundle && isPlaceholder(value) && live[name] != nil:
			merged[name] = live[name]
		case name == "metadata":
			merged[name] = mergeMetadata(value, live[name], owned.ofField(name))
		default:
			merged[name] = merge(value, live[name], owned.ofField(name))
		}
	}
	return merged
}

// caBundle is the field into which a CA is injected, often by a Job that runs kubectl.
const caBundle = "caBundle"

// isPlaceholder finds nothing, and a lone newline in base64.
func isPlaceholder(bundle any) bool { return bundle == "" || bundle == "Cg==" }

// ownersToHeed returns the owners of a field that the manifest lacks, or none if anybody may add that field.
func ownersToHeed(name string, owned owners) owners {
	if name == caBundle || name == "metadata" {
		return nil
	}
	return owned.ofField(name)
}

// mergeMetadata keeps what people added. That is routine: `kubectl rollout restart` adds an annotation.
func mergeMetadata(wanted, live any, owned owners) any {
	isPerson := func(one owner) bool { return one.role == person }
	return merge(wanted, live, slices.DeleteFunc(owned, isPerson))
}

// mergeList matches the items by their keys. The live ones keep their order.
func mergeList(wanted, live []any, keys []string, owned owners) []any {
	wantedFor := map[int]any{}
	var missing []int
	for position, item := range wanted {
		match := firstFreeMatch(identityOf(item, keys), live, wantedFor)
		if match < 0 {
			missing = append(missing, position)
			continue
		}
		wantedFor[match] = item
	}

	merged := []any{}
	for i, item := range live {
		if wantedItem, isWanted := wantedFor[i]; isWanted {
			merged = append(merged, merge(wantedItem, item, owned.ofItem(item)))
		} else if kept, stays := withoutEdits(item, owned.ofItem(item)); stays {
			merged = append(merged, kept)
		}
	}
	for _, position := range missing {
		merged = slices.Insert(merged, min(position, len(merged)), wanted[position])
	}
	return merged
}

// identityOf leaves out a key that the manifest leaves to its default, such as a port's protocol.
func identityOf(item any, keys []string) any {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return item
	}
	identity := map[string]any{}
	for _, key := range keys {
		if fields[key] != nil {
			identity[key] = fields[key]
		}
	}
	return identity
}

func firstFreeMatch(identity any, live []any, taken map[int]any) int {
	for i, item := range live {
		if _, isTaken := taken[i]; !isTaken && hasIdentity(item, identity) {
			return i
		}
	}
	return -1
}

// withoutEdits takes what people wrote out of a value that the manifest lacks, and tells whether anything stays.
func withoutEdits(live any, owned owners) (kept any, stays bool) {
	if owned.areAll(person) {
		return nil, false
	}
	switch live := live.(type) {
	case map[string]any:
		return mergeMap(nil, live, owned), true
	case []any:
		return mergeList(nil, live, nil, owned), true
	}
	return live, true
}
