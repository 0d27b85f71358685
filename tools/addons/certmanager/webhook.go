package main

import (
	"context"

	"github.com/cert-manager/cert-manager/internal/apis/config/webhook/validation"
	"github.com/cert-manager/cert-manager/internal/webhook"
	logf "github.com/cert-manager/cert-manager/pkg/logs"
	"github.com/cert-manager/cert-manager/pkg/webhook/configfile"
	"github.com/cert-manager/cert-manager/pkg/webhook/options"
)

// runWebhook serves the admission webhook. Its flags are defined by cert-manager's own package.
func runWebhook(ctx context.Context, args []string) error {
	file := configfile.New()
	if err := loadConfig(file, "webhook.config.cert-manager.io", "WebhookConfiguration", args); err != nil {
		return err
	}
	settings := file.Config
	flags := newFlags()
	options.AddConfigFlags(flags, settings)
	if err := flags.Parse(args); err != nil {
		return err
	}
	problems := validation.ValidateWebhookConfiguration(settings, nil)
	if err := applySettings(problems, settings.FeatureGates, &settings.Logging); err != nil {
		return err
	}
	settings.KubeConfig = kubeconfig(settings.KubeConfig)
	server, err := webhook.NewCertManagerWebhookServer(logf.FromContext(ctx), *settings)
	if err != nil {
		return err
	}
	return server.Run(ctx)
}
