// Package addons deploys folders of your own Kubernetes manifests, without Flux. For a Helm chart, see package
// [github.com/slipway-platform/slipway/components/helmchart].
//
// A folder holds plain YAML files or a kustomization. Each object in it becomes a Pulumi resource, so a preview
// shows what would change, and an object that leaves the folder is deleted. An object that somebody else made is
// never taken over.
//
// # Order and waiting
//
// Namespaces and CRDs come first, then what pods need, then workloads, then objects of the add-on's own CRDs, and
// last admission webhooks. The run then waits for the add-on's pods and, if it has a URL, for that to answer through
// the ingress.
//
// # Variables
//
// ${NAME} in a manifest or a URL is replaced as Flux would replace it, so a folder can later move to a GitOps
// repository. A variable that is an output of another resource may stand in a value, but not in an object's name
// or in a key.
//
// [config.Addon] describes every setting.
package addons
