package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// secretKind is a kind of secret that its form gives away.
type secretKind struct {
	// name completes "holds ...".
	name string
	// marks are texts of which each match has one. They are far quicker to search for than the pattern.
	marks []string
	// pattern matches the secret. Its first group is harmless, and tells the reader what was hidden.
	pattern *regexp.Regexp
	// suffix is harmless text that the pattern matches after the secret.
	suffix string
	// inURL marks a kind that may be a working part of a URL.
	inURL bool
}

// pemBody matches the rest of a PEM block, or of one that was cut short. Its line breaks may be escaped.
const pemBody = `(?:(?:[^"-]|-[^-"])*-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[nr])*[A-Za-z0-9+/=]{16,})+)`

// secretKinds also run over whole messages and JSON. So none takes a closing quote, and none matches advice such as
// ssh://git@host/path or a reference such as ${PASSWORD}.
var secretKinds = []secretKind{
	{
		name:    "a private key",
		marks:   []string{"PRIVATE KEY"},
		pattern: regexp.MustCompile(`(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----)` + pemBody),
	},
	{
		name:    "an age private key",
		marks:   []string{"AGE-SECRET-KEY-", "age-secret-key-"},
		pattern: regexp.MustCompile(`(?i)(AGE-SECRET-KEY-)(?:PQ-)?1\w+`),
	},
	{
		name:    "a kubeconfig",
		marks:   []string{"client-key-data"},
		pattern: regexp.MustCompile(`(client-key-data[\\"]*:[\s\\"]*)[A-Za-z0-9+/=]{8,}`),
	},
	{
		name:    "a tunnel's credentials",
		marks:   []string{"TunnelSecret"},
		pattern: regexp.MustCompile(`(TunnelSecret[\\"]*:[\s\\"]*)[A-Za-z0-9+/=]{8,}`),
	},
	{
		name:    "a tunnel token",
		marks:   []string{"eyJ"},
		pattern: regexp.MustCompile(`(eyJ)hIjo[\w+/=-]{16,}`),
	},
	{
		name:    "a JSON web token",
		marks:   []string{"eyJ"},
		pattern: regexp.MustCompile(`(eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]+`),
	},
	{
		name:    "a token",
		marks:   tokenPrefixes,
		pattern: regexp.MustCompile(`\b(` + strings.Join(tokenPrefixes, "|") + `)[\w-]{12,}`),
	},
	{
		name:    "a login in a URL",
		marks:   []string{"@"},
		pattern: regexp.MustCompile(`(://)(?:[^\s"/:]*:[^\s"/$@{][^\s"/]*|[\w-]{20,})@`),
		suffix:  "@",
		inURL:   true,
	},
	{
		name:  "a token in a URL",
		marks: []string{"?"},
		pattern: regexp.MustCompile(`((?:[?&]|\\u0026)[\w.-]*` +
			`(?i:token|api[_-]?key|access[_-]?key|secret|password|pwd|sig|signature)=)[\w%.~+/=-]+`),
		inURL: true,
	},
}

// tokenPrefixes start the tokens of UpCloud, DigitalOcean, Cloudflare, GitLab and GitHub.
var tokenPrefixes = []string{
	"ucat_", "dop_v1_", "cfat_", "cfut_", "glpat-", "gldt-", "gho_", "ghp_", "ghs_", "ghu_", "github_pat_",
}

func (k secretKind) isIn(text string) bool {
	hasMark := slices.ContainsFunc(k.marks, func(mark string) bool { return strings.Contains(text, mark) })
	return hasMark && k.pattern.MatchString(text)
}

// Redact hides each secret in text that its form gives away: private keys, the tokens of the services that Slipway
// works with, and logins and tokens in URLs.
func Redact(text string) string {
	for _, kind := range secretKinds {
		if kind.isIn(text) {
			text = kind.pattern.ReplaceAllString(text, "${1}***"+kind.suffix)
		}
	}
	return text
}

var kubeconfigKind = regexp.MustCompile(`\b(kind"?: *"?Config)\b`)

// secretIn returns the first kind of secret that text holds.
func secretIn(text string) (kind secretKind, found bool) {
	hasLogin := strings.Contains(text, "token") || strings.Contains(text, "password")
	if hasLogin && strings.Contains(text, "users") && kubeconfigKind.MatchString(text) {
		return secretKind{name: "a kubeconfig", pattern: kubeconfigKind}, true
	}
	for _, kind := range secretKinds {
		if kind.isIn(text) {
			return kind, true
		}
	}
	return secretKind{}, false
}

// misplacedSecret returns a secret with which a plain setting cannot work. Any other gets only a warning: one in an
// entry of a free map, in containerd's configuration, in a URL's login or query, or of the kind in the tag mayHold.
func misplacedSecret(text string, tag reflect.StructTag) (kind secretKind, found bool) {
	if _, isFreeMap := tag.Lookup("keys"); isFreeMap || tag.Get("format") == "toml" {
		return secretKind{}, false
	}
	for _, part := range secretKinds {
		if part.inURL && part.isIn(text) {
			text = part.pattern.ReplaceAllString(text, "${1}")
		}
	}
	kind, found = secretIn(text)
	return kind, found && !kind.inURL && kind.name != tag.Get("mayHold")
}

var (
	urlLogin  = regexp.MustCompile(`://.*@`)
	urlQuery  = regexp.MustCompile(`(://[^?]*\?).+`)
	hexKey    = regexp.MustCompile(`^[0-9a-f]{32,}$`)
	base64Key = regexp.MustCompile(`^[\w+-][\w+/=-]{23,}$`)
)

// redactValue is [Redact] for one value that was refused. It hides all that merely may be secret, since the message
// names the setting anyway.
func redactValue(text string) string {
	if kind, found := secretIn(text); found && !kind.inURL {
		return kind.pattern.FindStringSubmatch(text)[1] + "***"
	}
	if looksRandom(strings.TrimSpace(text)) {
		return "***"
	}
	text = urlLogin.ReplaceAllString(text, "://***@")
	return urlQuery.ReplaceAllString(text, "${1}***")
}

// looksRandom recognises keys that have no prefix, such as those of S3 and Cloudflare.
func looksRandom(text string) bool {
	if hexKey.MatchString(text) {
		return true
	}
	if !base64Key.MatchString(text) {
		return false
	}
	// Names change from small letters to capitals once a word at most. Random text does so all the time.
	changes := 0
	for i := 1; i < len(text); i++ {
		if unicode.IsUpper(rune(text[i-1])) != unicode.IsUpper(rune(text[i])) {
			changes++
		}
	}
	return changes > len(text)/4 && strings.ContainsAny(text, "0123456789+/")
}

// findPlainSecrets warns of each text of a tree that holds a secret.
func findPlainSecrets(r report, tree any) {
	switch node := tree.(type) {
	case map[string]any:
		for key, child := range node {
			findPlainSecrets(r.at(key), child)
		}
	case []any:
		for i, child := range node {
			findPlainSecrets(r.index(i), child)
		}
	case string:
		if kind, found := secretIn(node); found {
			r.warnf("holds %s in plain text, for all to see who read the stack file; "+
				"keep it in a secret, and rotate it if it was committed", kind.name)
		}
	}
}
