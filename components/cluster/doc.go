// Package cluster makes a Kubernetes cluster, its networking, and the Pulumi provider that deploys to it.
//
// # Where the cluster comes from
//
// Settings.Provider chooses:
//
//   - kind runs it in containers on this machine.
//   - sandbox runs a real API server on this machine, with simulated nodes. It is for tests.
//   - existing names a cluster that is already there.
//   - hosts installs Kubernetes over SSH on servers of yours. Their addresses and keys may be outputs of other
//     resources; see [HostInputs].
//   - upcloud, uks and cloud get the servers, or the whole cluster, from the [cloud.Cloud] in [Args].Cloud.
//
// # Deploying to the cluster
//
// Give a resource or a component the option [Cluster.Inside]. It then uses this cluster and no other, and waits for
// the cluster's networking.
//
// Add-ons also take the cluster's [Info]. That is all they know about the cluster, so the same add-on works with
// every provider. To install a chart of your own, see package
// [github.com/slipway-platform/slipway/components/helmchart].
//
// [config.Cluster] describes every setting.
package cluster
