package certmanager

import (
	"cmp"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// values are the Helm values of the release.
func values(args Args) chart.Values {
	return chart.Merge(
		deploymentValues(args, "controller"),
		chart.Values{
			"webhook":         deploymentValues(args, "webhook"),
			"cainjector":      deploymentValues(args, "cainjector"),
			"startupapicheck": placement(args),
			"crds":            chart.Values{"enabled": true, "keep": true},
			"ingressShim": chart.Values{
				"defaultIssuerName":  args.Settings.DefaultIssuer,
				"defaultIssuerKind":  "ClusterIssuer",
				"defaultIssuerGroup": "cert-manager.io",
			},
			"config": chart.Values{
				"apiVersion": "controller.config.cert-manager.io/v1alpha1",
				"kind":       "ControllerConfiguration",
				// With this on and no CRDs, the controller would not start.
				"gatewayAPI": chart.Values{"enabled": args.Cluster.GatewayAPI},
				// ingress-nginx refuses a challenge's path when its type is Exact.
				"featureGates": chart.Values{"ACMEHTTP01IngressPathTypeExact": args.Ingress.Controller != config.Nginx},
			},
		},
		// The chart's default is kube-system, which a managed cluster may not let it write to.
		chart.At("global.leaderElection.namespace", namespace),
		chart.Images(args.Cluster.Charts, map[string]string{"imageRegistry": "quay.io"}),
	)
}

func onControlPlanes(args Args) bool {
	return args.Settings.PrefersControlPlanes() && args.Cluster.ControlPlanes > 0
}

// deploymentValues holds what the chart takes once for each of its three Deployments.
func deploymentValues(args Args, component string) chart.Values {
	replicas := args.Cluster.Replicas(2)
	if onControlPlanes(args) {
		replicas = min(args.Cluster.ControlPlanes, 2)
	}
	selector := map[string]string{
		"app.kubernetes.io/instance":  "cert-manager",
		"app.kubernetes.io/component": component,
	}
	return chart.Merge(placement(args), chart.Values{
		"replicaCount":        cmp.Or(args.Settings.Replicas, replicas),
		"podDisruptionBudget": chart.Values{"enabled": true, "maxUnavailable": 1},
		"topologySpreadConstraints": []any{
			chart.Spread(workload.HostKey, "DoNotSchedule", selector),
			chart.Spread(workload.ZoneKey, "ScheduleAnyway", selector),
		},
	})
}

// placement puts pods on the control planes, if the settings ask for that and the cluster has such nodes.
func placement(args Args) chart.Values {
	if !onControlPlanes(args) {
		return chart.Values{}
	}
	return chart.Values{
		"nodeSelector": chart.Values{config.ControlPlaneKey: ""},
		"tolerations":  []any{chart.Values{"key": config.ControlPlaneKey, "operator": "Exists", "effect": "NoSchedule"}},
	}
}
