package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const auditAPIVersion = "audit.k8s.io/v1"

var (
	auditLevels = []string{"None", "Metadata", "Request", "RequestResponse"}
	auditStages = []string{"RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"}
)

// auditRule has the fields of a policy's rule that the API server checks.
type auditRule struct {
	Level           string
	OmitStages      []string
	Namespaces      []string
	Resources       []struct{ Resources, ResourceNames []string }
	NonResourceURLs []string
}

// auditPolicy refuses a policy with which the API server would not start.
func auditPolicy(text string) (string, error) {
	var policy struct {
		APIVersion, Kind string
		OmitStages       []string
		Rules            []auditRule
	}
	text = cleanText(text)
	err := yaml.Unmarshal([]byte(text), &policy)
	if err != nil || policy.Kind != "Policy" || len(policy.Rules) == 0 {
		return "", errors.New("is not an audit policy; give YAML text with kind: Policy and rules")
	}
	for i, rule := range policy.Rules {
		if err := rule.check(); err != nil {
			return "", fmt.Errorf("would stop the API server: rules[%d] %w", i, err)
		}
	}
	if err := checkAuditStages(policy.OmitStages); err != nil {
		return "", fmt.Errorf("would stop the API server: it %w", err)
	}
	if policy.APIVersion != auditAPIVersion {
		return "", errors.New("would stop the API server; give it apiVersion: " + auditAPIVersion)
	}
	return text + "\n", nil
}

func (r auditRule) check() error {
	if !slices.Contains(auditLevels, r.Level) {
		return fmt.Errorf("has the level %s; use one of: %s", show(r.Level), strings.Join(auditLevels, ", "))
	}
	if len(r.NonResourceURLs) > 0 && len(r.Resources)+len(r.Namespaces) > 0 {
		return errors.New("has nonResourceURLs together with resources or namespaces; split it in two")
	}
	for _, path := range r.NonResourceURLs {
		hasInnerWildcard := strings.Contains(strings.TrimSuffix(path, "*"), "*")
		if path != "*" && (!strings.HasPrefix(path, "/") || hasInnerWildcard) {
			return fmt.Errorf("has the URL %s; start it with /, and use * only at its end", show(path))
		}
	}
	for _, group := range r.Resources {
		if len(group.ResourceNames) > 0 && len(group.Resources) == 0 {
			return errors.New("has resourceNames without resources; add those")
		}
	}
	return checkAuditStages(r.OmitStages)
}

func checkAuditStages(stages []string) error {
	for _, stage := range stages {
		if !slices.Contains(auditStages, stage) {
			return fmt.Errorf("omits the stage %s; use one of: %s", show(stage), strings.Join(auditStages, ", "))
		}
	}
	return nil
}
