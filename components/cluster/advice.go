package cluster

import (
	"slices"

	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
)

// advise warns of the valid settings that open the cluster, or probably cannot work.
func (b *builder) advise() {
	s := b.settings
	warnings := slices.Concat(
		advice.Cluster(*s.related.Cluster),
		advice.GatewayAPI(s.cluster.GatewayAPI, gatewayAPIURL),
		advice.Backup(s.backup, s.cluster),
		advice.Charts(s.charts, s.cluster),
	)
	if s.cluster.Cilium != nil {
		api := newAPIAddress(s)
		warnings = append(warnings, advice.Cilium(s.cluster, api.host, api.port)...)
	}
	if s.related.UpCloud != nil {
		warnings = append(warnings, advice.ClusterAtUpCloud(s.cluster, *s.related.UpCloud)...)
	}
	warnings.Log(b.ctx, b.component)

	if atUpCloud, ok := s.args.Cloud.(*upcloud.Cloud); ok && atUpCloud.Firewall != nil {
		known := config.Stack{Cluster: s.cluster, Backup: s.backup, Charts: s.charts, GitOps: s.gitOps}
		atUpCloud.Firewall.WarnOfBlocked(b.ctx, known)
	}
}
