package config

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// This file finds the slips that only a stack file can have, or that only the whole of one shows.

// warnOfSlips takes the stack as the file has it, and as it was resolved.
func warnOfSlips(ctx *pulumi.Context, written, resolved *Stack) {
	root := newReport("")
	written.findIdleSections(root, resolved)
	resolved.findUnreachableChallenge(root)
	for path, message := range root.found {
		_ = ctx.Log.Warn(path+": "+message+".", nil)
	}

	root = newReport("")
	findPlaceholderSecrets(root, reflect.ValueOf(resolved))
	for path, message := range root.found {
		_ = ctx.Log.Warn(path+": "+message+". `preview` and `up` refuse it.", nil)
	}
}

// findIdleSections finds the settings of a section that is off, though the file does not say enabled: false.
func (s *Stack) findIdleSections(root report, resolved *Stack) {
	const message = "has settings, but is off, so they have no effect; set %s, or enabled: false"
	gitOps := s.GitOps
	gitOps.Variables = nil // Add-ons and Cilium's HelmRelease use them too.
	if gitOps.Enabled == nil && !resolved.GitOps.On() && hasSettings(gitOps) {
		root.at("gitops").addf(message, "url")
	}
	if s.Tunnel.Enabled == nil && !resolved.Tunnel.On() && hasSettings(s.Tunnel) {
		root.at("tunnel").addf(message, "token or credentials")
	}

	at, written, cluster := root.at("cluster"), s.Cluster, resolved.Cluster
	if written.MetalLB.Enabled == nil && !cluster.MetalLB.On() && hasSettings(written.MetalLB) {
		at.at("metallb").addf(message, "addresses")
	}
	if written.MetricsServer.Enabled == nil && !cluster.MetricsServer.On() && hasSettings(written.MetricsServer) {
		at.at("metricsServer").addf(message, "enabled: true")
	}
	gatewayAPI := written.GatewayAPI
	asksForCRDs := gatewayAPI.Source != "" || isOn(gatewayAPI.InstallCRDs)
	if gatewayAPI.Enabled == nil && !cluster.GatewayAPI.On() && asksForCRDs {
		at.at("gatewayAPI").addf(message, "enabled: true")
	}
	if kubeadm := written.Kubeadm; kubeadm != nil && !kubeadm.AuditLog.Enabled && kubeadm.AuditLog.Days != 0 {
		at.at("kubeadm").at("auditLog").at("days").addf("has no effect, as the log is off; set enabled: true, or remove it")
	}
}

func hasSettings[T any](section T) bool { return !reflect.ValueOf(section).IsZero() }

// findUnreachableChallenge finds an HTTP-01 challenge that Let's Encrypt has no way to fetch.
func (s *Stack) findUnreachableChallenge(root report) {
	acme := s.CertManager.ACME
	if !s.CertManager.On() || acme == nil || acme.Server != "" || acme.CloudflareToken != "" || s.Tunnel.On() {
		return
	}
	isUnpublished := s.UpCloud != nil && s.Ingress.Service.Type == "ClusterIP"
	if isUnpublished || s.Cluster.Provider == ProviderKind {
		root.at("certManager").at("acme").addf("Let's Encrypt cannot reach this ingress for the HTTP-01 challenge, " +
			"so it issues nothing; set cloudflareToken for DNS-01")
	}
}

// ciphertextPattern matches what Pulumi writes: Pulumi Cloud's base64, and the versioned form of every other provider.
var ciphertextPattern = regexp.MustCompile(`^(v\d+:|[A-Za-z0-9+/]{24,}={0,2}$)`)

// findPlaceholderSecrets finds each {secure: TEXT} whose text Pulumi did not write, such as set-me. Pulumi would fail
// on it without naming the key.
func findPlaceholderSecrets(r report, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		findPlaceholderSecrets(r, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				findPlaceholderSecrets(r.at(field.Tag.Get("json")), value)
			}
		}
	case reflect.Map:
		for key, entry := range v.Seq2() {
			findPlaceholderSecrets(r.at(key.String()), entry)
		}
	case reflect.Slice:
		for i := range v.Len() {
			findPlaceholderSecrets(r.index(i), v.Index(i))
		}
	case reflect.String:
		stored, isSealed := strings.CutPrefix(v.String(), sealedPrefix)
		if isSealed && stored != "" && !ciphertextPattern.MatchString(stored) {
			r.addf("holds a placeholder, not an encrypted value; remove it from the file, "+
				"and run `pulumi config set --stack STACK --secret --path 'slipway:%s'`", r.path)
		}
	default:
	}
}
