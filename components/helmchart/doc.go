// Package helmchart installs a Helm chart for a component of your own, the way Slipway installs the charts of its
// own add-ons. For a folder of plain manifests, see package
// [github.com/slipway-platform/slipway/components/addons].
//
// # What a Release adds to Pulumi's own Helm release
//
//   - It works in a closed network. If the cluster has a mirror, the chart comes from MIRROR/charts/NAME, and the
//     images that [Args] lists come from the mirror too. If it has a folder of charts, the chart comes from there.
//   - It downloads a chart once for each machine, so later runs do not need the chart's repository.
//   - It recovers. After a run was killed during an install or an upgrade, Helm refuses to go on. The next run
//     clears that up, and it never takes over a release that something else made.
//   - It explains a timeout. Where Helm says only that time ran out, the error names the pods that are not ready,
//     and why.
//
// # Namespaces
//
// [NewNamespace] makes a namespace that the stack owns and later deletes. Pass its Name to the release, and to any
// Secret that the chart needs. For a namespace that others share, pass its name as a plain string instead.
package helmchart
