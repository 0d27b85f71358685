package advice

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file lists what UpCloud offers. A list can go stale, so a name that is not in it is only a warning. `preview`
// and `up` ask the account.

var (
	zones = []string{
		"au-syd1", "de-fra1", "dk-cph1", "es-mad1", "fi-hel1", "fi-hel2", "nl-ams1", "no-svg1", "pl-waw1", "se-sto1",
		"sg-sin1", "uk-lon1", "us-chi1", "us-nyc1", "us-sjo1",
	}
	storageRegions  = []string{"europe-1", "europe-2", "europe-3", "us-1", "apac-1"}
	gatewayPlans    = []string{"essentials", "development", "standard", "production", "advanced"}
	kubernetesPlans = []string{"dev-md", "prod-md", "prod-md-ha", "development", "production-small"}
	balancerPlans   = []string{
		"essentials", "development", "development-small", "production", "production-small", "production-medium",
		"production-large",
	}
	templates = []string{
		"Ubuntu Server 24.04 LTS (Noble Numbat)",
		"Ubuntu Server 22.04 LTS (Jammy Jellyfish)",
		"Ubuntu Server 26.04 LTS (Resolute Raccoon)",
		"Ubuntu Server 24.04 LTS (with NVIDIA drivers & CUDA)",
		"Debian GNU/Linux 12 (Bookworm)",
		"Debian GNU/Linux 13 (Trixie)",
	}
	serverPlans = slices.Concat(
		planFamily("PREMIUM-", "1-1 1-2 2-2 2-4 2-8 2-16 4-8 4-16 4-32 8-16 8-32 8-64 8-128 16-32 16-64 24-96 32-64 "+
			"32-128 38-192 48-96 48-256 64-128 64-384 80-512"),
		planFamily("STARTER-", "1-1 1-2 1-4 2-2 2-4 2-8 2-16 4-8 4-16"),
		planFamily("CLOUDNATIVE-", "1-4 1-8 2-4 2-8 2-16 4-8 4-16 4-24 4-32 4-48 6-16 6-24 8-16 8-24 8-32 8-48 8-64 8-96 "+
			"8-128 12-24 12-32 16-32 16-48 16-64 16-96 16-128 16-192 20-64 20-96 24-256 32-64 32-128 32-192 32-256 32-384 "+
			"48-384 48-512 64-192 64-256 64-384 64-512 80-512"),
		planFamily("", "1-1 1-2 2-2 2-4 4-8 6-16 8-32 12-48 16-64 20-96 20-128 24-96 32-128 38-192 48-256 64-384 80-512"),
		planFamily("DEV-", "1-1 1-2 1-4 2-4 2-8 2-16"),
		planFamily("HICPU-", "8-12 8-16 16-24 16-32 32-48 32-64 64-96 64-128"),
		planFamily("HIMEM-", "2-8 2-16 4-32 4-64 6-128 8-192 12-256 16-384 24-512"),
		[]string{"DEV-1xCPU-1GB-10GB"},
	)
)

// planFamily names the plans of a family. Each size is written CORES-GIGABYTES.
func planFamily(prefix, sizes string) []string {
	var plans []string
	for size := range strings.FieldsSeq(sizes) {
		cores, memory, _ := strings.Cut(size, "-")
		plans = append(plans, prefix+cores+"xCPU-"+memory+"GB")
	}
	return plans
}

// unknown warns of a name that is set, but is not in a list.
func (w *Warnings) unknown(path, what, name string, known []string) {
	if name == "" || slices.Contains(known, name) || w.straySpace(path, name) {
		return
	}
	w.addf(path, "%.80q is no %s of UpCloud's that this Slipway knows; the nearest is %q",
		name, what, nearest(name, known))
}

var (
	// gpuPlan matches a family whose models change too often to be listed.
	gpuPlan  = regexp.MustCompile(`^GPU-(SPOT-)?\d+xCPU-\d+GB-\d+x\w+$`)
	planSize = regexp.MustCompile(`(\d{1,4})xCPU-(\d{1,4})GB`)
)

func (w *Warnings) serverPlan(path, plan string) {
	if !gpuPlan.MatchString(plan) {
		w.unknown(path, "server plan", plan, serverPlans)
	}
}

// sizeOfPlan reads the cores and the memory in MB from a plan's name. Both are 0 if it does not say.
func sizeOfPlan(plan string) (cores, memory int) {
	match := planSize.FindStringSubmatch(plan)
	if match == nil {
		return 0, 0
	}
	cores, _ = strconv.Atoi(match[1])
	gigabytes, _ := strconv.Atoi(match[2])
	return cores, gigabytes * 1024
}

var (
	unfitSystem = regexp.MustCompile(`(?i)\b(windows|centos|alma|rocky|fedora|rhel|red hat|(open)?suse|alpine|talos|` +
		`flatcar|freebsd|arch ?linux|cloudlinux|ubuntu\D*(1\d|20)\.|debian\D*([89]|1[01])\b)`)
	fitSystem = regexp.MustCompile(`(?i)^\s*(ubuntu|debian)`)
)

// template passes over a title that names no system, which may be that of the account's own template.
func (w *Warnings) template(path, title string) {
	switch {
	case unfitSystem.MatchString(title):
		w.addf(path, "%.80q cannot be a node, which needs Debian 12, Ubuntu 22.04 or later; use one such as %q",
			title, templates[0])
	case fitSystem.MatchString(title):
		w.unknown(path, "template", title, templates)
	default:
		w.straySpace(path, title)
	}
}
