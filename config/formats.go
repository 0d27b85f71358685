package config

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A format checks text and returns its usual spelling. Its error completes a sentence that starts with the
// value, and never repeats the value, which may be secret.
type format func(text string) (string, error)

// formats holds the checks that the format and keys tags can name.
var formats = map[string]format{
	"name": matching(validation.IsDNS1123Label,
		"is not a valid name; use up to 63 lower-case letters, digits and inner hyphens"),
	"objectName": matching(validation.IsDNS1123Subdomain,
		"is not a valid name; use lower-case letters, digits, inner hyphens and dots"),
	"labelKey": matching(validation.IsQualifiedName,
		"is not a valid key; write name or example.com/name, with letters, digits, '-', '_' and '.'"),
	"labelValue": matching(validation.IsValidLabelValue,
		"is not a valid label value; use up to 63 letters, digits and inner '-', '_' or '.'"),
	"configKey": matching(validation.IsConfigMapKey,
		"is not a valid key; use letters, digits, '-', '_' and '.'"),

	"namespace":         ownNamespace,
	"hostname":          hostname,
	"absolutePath":      absolutePath,
	"image":             image,
	"quantity":          quantity,
	"regexp":            pattern,
	"toml":              tomlDocument,
	"certificate":       certificate,
	"version":           kubernetesVersion,
	"containerd":        containerdVersion,
	"runc":              runcVersion,
	"taint":             taint,
	"service":           serviceAddress,
	"origin":            origin,
	"address":           address,
	"endpoint":          endpoint,
	"hostKey":           hostKey,
	"flag":              flagName,
	"word":              word,
	"san":               san,
	"mirrorURL":         mirrorURL,
	"auditPolicy":       auditPolicy,
	"ageRecipient":      ageRecipient,
	"bucket":            bucket,
	"storeURL":          storeURL,
	"zone":              zone,
	"user":              user,
	"login":             login,
	"publicKey":         CheckPublicKey,
	"uuid":              uuidText,
	"psk":               psk,
	"nextHop":           nextHop,
	"peer":              peer,
	"ports":             ports,
	"registry":          registry,
	"chartRepository":   chartRepository,
	"chartVersion":      chartVersion,
	"addressRange":      addressRange,
	"sha256":            checksum,
	"domain":            domain,
	"email":             email,
	"httpsURL":          httpsURL,
	"addonURL":          addonURL,
	"gitURL":            gitURL,
	"gitRef":            gitRef,
	"semverRange":       semverRange,
	"repositoryPath":    repositoryPath,
	"variable":          variable,
	"sshKey":            CheckSSHKey,
	"ageKey":            CheckAgeKey,
	"pgpKey":            CheckPGPKey,
	"trimmed":           anyText,
	"tunnelToken":       CheckTunnelToken,
	"tunnelCredentials": CheckTunnelCredentials,
}

// anyText accepts everything. It is for settings that only need the trimming that comes before every format.
func anyText(text string) (string, error) { return text, nil }

// parseURL returns the URL in text, and whether it has a host and one of the schemes.
func parseURL(text string, schemes ...string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	return parsed, parsed.Hostname() != "" && slices.Contains(schemes, parsed.Scheme)
}

// matching makes a format of one of Kubernetes' validations, with a shorter message.
func matching(problems func(string) []string, message string) format {
	return func(text string) (string, error) {
		if len(problems(text)) > 0 {
			return "", errors.New(message)
		}
		return text, nil
	}
}

// ownNamespace checks a namespace that an add-on creates, and deletes when it is turned off.
func ownNamespace(text string) (string, error) {
	if text == "default" || strings.HasPrefix(text, "kube-") {
		return "", errors.New(
			"belongs to Kubernetes, and an add-on deletes its namespace when it is turned off; choose a new name")
	}
	if text == "cert-manager" || text == "flux-system" || text == "metallb-system" {
		return "", errors.New("belongs to another add-on; choose a new name")
	}
	if len(validation.IsDNS1123Label(text)) > 0 {
		return "", errors.New("is not a valid namespace; use up to 63 lower-case letters, digits and inner hyphens")
	}
	return text, nil
}

func hostname(text string) (string, error) {
	text = strings.TrimSuffix(strings.ToLower(text), ".")
	if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(text, "*."))) > 0 {
		return "", errors.New(
			"is not a host name; write one such as app.example.com or *.example.com, without scheme, port or path")
	}
	return text, nil
}

func domain(text string) (string, error) {
	name, err := hostname(strings.TrimPrefix(text, "*."))
	if err != nil || !strings.Contains(name, ".") {
		return "", errors.New("is not a domain; write one with a dot, such as apps.example.com")
	}
	return name, nil
}

func absolutePath(text string) (string, error) {
	if !path.IsAbs(text) || strings.Contains(text, ":") {
		return "", errors.New("is not an absolute path; start it with / and use no colon")
	}
	return text, nil
}

func image(text string) (string, error) {
	ref, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return "", errors.New("is not an image; write registry/name:tag")
	}
	if reference.IsNameOnly(ref) {
		return "", errors.New("has no tag, so it could change at any restart; add :tag or @sha256:digest")
	}
	return text, nil
}

func quantity(text string) (string, error) {
	amount, err := resource.ParseQuantity(text)
	if err != nil || amount.Sign() <= 0 {
		return "", errors.New("is not a quantity; write one such as 100m, 0.5 or 128Mi")
	}
	// This is the spelling that the API server stores, so a refresh finds no change.
	return amount.String(), nil
}

func pattern(text string) (string, error) {
	if _, err := regexp.Compile(text); err != nil {
		return "", errors.New("is not a regular expression; write one such as ^/api/")
	}
	return text, nil
}

func tomlDocument(text string) (string, error) {
	if _, err := toml.Decode(text, &struct{}{}); err != nil {
		return "", errors.New("is not TOML; fix it: " + err.Error())
	}
	return text, nil
}
