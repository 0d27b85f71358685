// Package gitops installs Flux and points it at a Git repository. A cluster can have one.
//
// Flux comes from its Helm chart, or from a folder that `flux bootstrap` wrote. Removing the component removes Flux,
// and leaves the workloads that Flux applied.
//
// # Access to the repository
//
// An HTTPS URL needs a token if the repository is private. An SSH URL needs a deploy key. If you give none, one is
// generated, and [GitOps].DeployKey is its public half for the repository to trust. The URL and the credentials may
// be outputs of other resources; see [Args].
//
// # Variables
//
// Flux replaces ${NAME} in the repository's manifests. The values are the facts of the cluster, those in
// [Args].Facts, such as SLIPWAY_DOMAIN from an ingress, and your own in Settings.Variables.
//
// [config.GitOps] describes every setting.
package gitops
