package config

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
)

// FactPrefix starts the name of each substitution variable that Slipway sets.
const FactPrefix = "SLIPWAY_"

// GitOps configures Flux and the repository that it follows.
type GitOps struct {
	// Turns Flux on or off. By default it is on when url or kustomizationPath is set. Turning it off leaves what Flux
	// applied in the cluster.
	Enabled *bool `json:"enabled"`
	// The repository's URL, written https://host/path, ssh://git@host/path or git@host:path.
	URL string `json:"url" format:"gitURL"`
	// The branch to follow. By default main, unless tag or semver is set.
	Branch string `json:"branch" format:"gitRef"`
	// A tag to follow, in place of a branch.
	Tag string `json:"tag" format:"gitRef"`
	// A range of tags to follow, such as ">=1.0.0 <2".
	Semver string `json:"semver" format:"semverRange"`
	// The folder in the repository to apply. By default its root.
	Path string `json:"path" format:"repositoryPath"`
	// How often Flux looks for new commits and undoes changes made by hand. By default every minute.
	Interval time.Duration `json:"interval"`
	// Deletes objects that are removed from Git. On by default.
	Prune *bool `json:"prune"`
	// Values for ${NAME} in the manifests. Slipway adds variables that describe the platform, whose names start with
	// SLIPWAY_.
	Variables map[string]string `json:"variables" keys:"variable"`
	// The private SSH key that Flux reads the repository with. If neither this nor deployKeyFile is set, Slipway generates
	// a key, and the stack output deployKey holds its public half.
	DeployKey Secret `json:"deployKey" format:"sshKey"`
	// The path of a file that holds that key, in place of deployKey.
	DeployKeyFile string `json:"deployKeyFile"`
	// The server's SSH host keys, as ssh-keyscan prints them. GitHub's are built in.
	KnownHosts string `json:"knownHosts"`
	// The user name that goes with token.
	Username string `json:"username" default:"git" mayHold:"a token"`
	// A token or password, for a private repository over HTTPS.
	Token Secret `json:"token" format:"trimmed"`
	// The keys that Flux decrypts SOPS files with.
	SOPS SOPS `json:"sops"`
	// More Secrets for Flux's namespace, by name.
	Secrets map[string]ExtraSecret `json:"secrets" keys:"objectName"`
	// Makes `up` wait for the first sync, and fail with Flux's own error.
	Wait bool `json:"wait"`
	// The path of a flux-system folder that `flux bootstrap` wrote. Flux is then installed from that folder in place of
	// the chart, and the folder says which repository to follow.
	KustomizationPath string `json:"kustomizationPath"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
	// How long to wait for Flux's pods, and for the first sync.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// SOPS holds the private keys that Flux decrypts with. Each is given as text or as the path of a file.
type SOPS struct {
	// One or more age keys, as age-keygen writes them.
	AgeKey Secret `json:"ageKey" format:"ageKey"`
	// The path of a file that holds them, in place of ageKey.
	AgeKeyFile string `json:"ageKeyFile"`
	// An armored PGP private key without a passphrase.
	PGPKey Secret `json:"pgpKey" format:"pgpKey"`
	// The path of a file that holds it, in place of pgpKey.
	PGPKeyFile string `json:"pgpKeyFile"`
}

// ExtraSecret is the content of a Secret.
type ExtraSecret struct {
	// The Secret's values, by key.
	Data map[string]Secret `json:"data" keys:"configKey"`
	// Paths of files whose content becomes a value, by key.
	Files map[string]string `json:"files" keys:"configKey"`
}

// The Secrets that the GitOps component makes itself.
const (
	GitSecretName  = "flux-system"
	SOPSSecretName = "sops"
)

// On tells whether GitOps is enabled. The settings need not be resolved.
func (g GitOps) On() bool {
	if g.Enabled != nil {
		return *g.Enabled
	}
	return g.URL != "" || g.KustomizationPath != ""
}

// Prunes tells whether resolved settings delete what is removed from Git.
func (g GitOps) Prunes() bool { return isOn(g.Prune) }

func (g *GitOps) defaults() {
	g.Enabled = new(g.On())
	if g.KustomizationPath != "" {
		return // The folder decides the rest. The keys stay unset, so that check can tell which ones the user set.
	}
	if g.Tag == "" && g.Semver == "" {
		g.Branch = cmp.Or(g.Branch, "main")
	}
	g.Path = cmp.Or(g.Path, "./")
	g.Interval = cmp.Or(g.Interval, time.Minute)
	g.Prune = cmp.Or(g.Prune, new(true))
}

func (g *GitOps) check(r report) {
	for _, name := range []string{GitSecretName, SOPSSecretName} {
		// A bootstrapped folder may need more in these Secrets, such as the login of a GitHub App.
		if _, taken := g.Secrets[name]; taken && g.KustomizationPath == "" {
			r.at("secrets").at(name).addf("is a Secret that Slipway makes itself; choose another name")
		}
	}
	if g.DeployKey != "" && g.DeployKeyFile != "" {
		r.at("deployKeyFile").addf("is set together with deployKey; keep one")
	}
	switch {
	case g.KustomizationPath != "":
		chart := g.Chart
		r.refuseKeys("does not apply with kustomizationPath, whose files decide it; remove it", keysSet{
			"url":      g.URL != "",
			"branch":   g.Branch != "",
			"tag":      g.Tag != "",
			"semver":   g.Semver != "",
			"path":     g.Path != "",
			"interval": g.Interval != 0,
			"prune":    g.Prune != nil,
			"chart":    chart.Repository != "" || chart.Name != "" || chart.Version != "" || len(chart.Values) > 0,
		})
	case g.URL == "" && g.On():
		r.at("url").addf("is required; set it to the repository, or set enabled: false")
	case g.URL != "" && !isDeferred(g.URL) && !r.at("url").failed():
		g.checkAccess(r, g.URL)
	}
	if g.Tag != "" && g.Branch != "" {
		r.at("tag").addf("%s is set together with branch; keep one", show(g.Tag))
	} else if g.Semver != "" && (g.Tag != "" || g.Branch != "") {
		r.at("semver").addf("%s is set together with a branch or tag; keep one", show(g.Semver))
	}
}

func (s *SOPS) check(r report) {
	if s.AgeKey != "" && s.AgeKeyFile != "" {
		r.at("ageKeyFile").addf("is set together with ageKey; keep one")
	}
	if s.PGPKey != "" && s.PGPKeyFile != "" {
		r.at("pgpKeyFile").addf("is set together with pgpKey; keep one")
	}
}

func (s *ExtraSecret) check(r report) {
	if len(s.Data)+len(s.Files) == 0 {
		r.addf("is empty; give it data or files")
	}
	for _, key := range slices.Sorted(maps.Keys(s.Files)) {
		if _, twice := s.Data[key]; twice {
			r.at("files").at(key).addf("is in data too; keep one")
		}
	}
}

var (
	variablePattern = regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)
	badGitRef       = regexp.MustCompile(`[\x00-\x20~^:?*\[\\]|\.\.|^[-/]|/$`)
)

func variable(text string) (string, error) {
	if !variablePattern.MatchString(text) {
		return "", errors.New("is not a variable name; use letters, digits and '_'")
	}
	if strings.HasPrefix(text, FactPrefix) {
		return "", errors.New("starts like the variables that Slipway sets; choose another name")
	}
	return text, nil
}

func gitRef(text string) (string, error) {
	if badGitRef.MatchString(text) {
		return "", errors.New("is not a Git name; write one such as main or v1.2.0")
	}
	return text, nil
}

func semverRange(text string) (string, error) {
	if _, err := semver.NewConstraint(text); err != nil {
		return "", errors.New(`is not a version range; write one such as ">=1.0.0 <2" or 1.x`)
	}
	return text, nil
}

func repositoryPath(text string) (string, error) {
	clean := path.Clean(strings.TrimLeft(strings.ReplaceAll(text, `\`, "/"), "/"))
	if clean == ".." || strings.HasPrefix(clean, "../") {
		return "", errors.New("leaves the repository; write a folder in it, such as ./clusters/dev")
	}
	if clean == "." {
		return "./", nil
	}
	return "./" + clean, nil
}
