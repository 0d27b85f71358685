// Package machines makes a private network at UpCloud, with its gateways, servers and load balancer.
//
// By default the servers have no public address. They reach the internet through a NAT gateway, and SSH reaches
// them through a bastion. UpCloud's plugin takes its credentials from the variable UPCLOUD_TOKEN.
//
// # With a cluster
//
// A cluster runs on Machines through package [github.com/slipway-platform/slipway/components/upcloud], once a
// Firewall guards them. Give the Machines that cluster's [Gate]. It refuses an unsafe edit before any server
// changes, and lets servers restart only in turn. The example of package
// [github.com/slipway-platform/slipway/components/firewall] shows all of them together.
//
// Machines also works alone, for servers without Kubernetes.
//
// [config.UpCloud] describes every setting.
package machines
