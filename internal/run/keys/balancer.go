package keys

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
)

const (
	opensFrontend  = "Anyone on the internet can connect to this port."
	closesFrontend = "Clients of the old port lose their connection."
)

var balancerKeys = table{
	"plan": protection(changed, "This plan runs on one node, and is down during maintenance.").when(to("development")),
	// A managed cluster's load balancer follows ingress.service.type.
	"ingress": all(
		exposure(turnedOn, "Anyone on the internet can connect to the ingress.").inResources(),
		outage(turnedOff, "The load balancer closes the ingress's ports.").inResources(),
	).when(onUpCloud),
	"proxyProtocol": outage(changed, "Requests fail until both the load balancer and the ingress have switched.").
		when(balancesIngress),
	"apiHealthCheck": protection(changed, "Requests also go to an API server that is not ready.").when(to("tcp")),
	"legacyNetwork":  cannotChange,

	"frontends": all(
		exposure(added, opensFrontend).when(isPublicFrontend).inResources(),
		outage(removed, closesFrontend).inResources(),
	),
	"frontends.NAME.port": all(
		exposure(changed, opensFrontend).when(isPublicFrontend).inResources(),
		outage(changed, closesFrontend),
	),
	"frontends.NAME.targetPort": all(
		exposure(changed, "A public port leads to something else.").when(isPublicFrontend),
		outage(changed, "Clients do not reach the old port on the nodes any more."),
	),
	"frontends.NAME.to": notJudged(changed, "Slipway does not know what listens on these nodes.").when(changesMembers),
	"frontends.NAME.public": all(
		exposure(turnedOn, opensFrontend).inResources(),
		outage(turnedOff, "The port closes to the internet."),
	),
	"frontends.NAME.internal":      outage(turnedOff, "The port closes to the private network."),
	"frontends.NAME.proxyProtocol": outage(changed, "Connections fail unless what listens on the nodes switches too."),
}.under("upcloud.loadBalancer")

// balancesIngress tells that the load balancer leads to the ingress before and after the edit.
func balancesIngress(c change) bool {
	return keepsIngress(c) && c.before.UpCloud.LoadBalancer.ServesIngress() && c.after.UpCloud.LoadBalancer.ServesIngress()
}

func isPublicFrontend(c change) bool {
	return c.after.UpCloud.LoadBalancer.Frontends[c.names["frontends"]].IsPublic()
}

func changesMembers(c change) bool {
	name := c.names["frontends"]
	before := namesOf(c.before.UpCloud.LoadBalancer.Frontends[name].Members(c.after.nodes))
	after := namesOf(c.after.UpCloud.LoadBalancer.Frontends[name].Members(c.after.nodes))
	return !slices.Equal(before, after)
}

func namesOf(nodes []config.Node) []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names
}
