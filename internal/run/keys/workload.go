package keys

import (
	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	losesRedundancy = protection(set|lowered, "With one pod, traffic stops whenever that pod or its node does.").
			when(to("1"), hasSeveralNodes)

	deletesNamespace = data(turnedOff, "Its namespace is deleted, with everything in it.").inResources()

	runsImage = all(
		exposure(changed, "Another publisher's image handles your traffic.").when(not(keepsImageName)),
		notJudged(changed, "Slipway does not know what differs in this image.").when(not(isImagePatch)),
	)
)

// resourceKeys are those of config.Resources. A rolling update keeps the old pods if the new ones find no room.
var resourceKeys = table{
	"resources.requests.cpu":    harmless,
	"resources.requests.memory": harmless,
	"resources.limits.cpu":      harmless,
	"resources.limits.memory": outage(set|replaced, "Pods with less than 64Mi of memory are killed under load.").
		when(isTightMemory),
}

func hasSeveralNodes(c change) bool {
	if existing := c.after.Cluster.Existing; existing != nil {
		return existing.Nodes > 1
	}
	if c.after.workers() > 0 {
		return c.after.workers() > 1
	}
	return c.after.controlPlanes() > 1
}

func isTightMemory(c change) bool {
	limit, err := resource.ParseQuantity(c.newText())
	return err == nil && limit.Cmp(resource.MustParse("64Mi")) < 0
}

// splitImage returns an image's full name and its tag.
func splitImage(image string) (name, tag string) {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image, ""
	}
	if tagged, hasTag := named.(reference.Tagged); hasTag {
		tag = tagged.Tag()
	}
	return named.Name(), tag
}

func keepsImageName(c change) bool {
	oldName, _ := splitImage(c.oldText())
	newName, _ := splitImage(c.newText())
	return oldName == newName
}

func isImagePatch(c change) bool {
	_, oldTag := splitImage(c.oldText())
	_, newTag := splitImage(c.newText())
	return keepsImageName(c) && isPatch(oldTag, newTag)
}

// isPatch tells whether a version is a later patch of another's minor, which by convention only mends faults.
func isPatch(oldText, newText string) bool {
	before, after, ok := parseVersions(oldText, newText)
	return ok && after.Major() == before.Major() && after.Minor() == before.Minor() && after.GreaterThan(before)
}
