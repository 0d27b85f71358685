// Package ingress runs an ingress controller, and the Service that leads traffic from outside the cluster to it.
//
// The controller is Traefik, unless the settings ask for ingress-nginx. The Service keeps its address when the
// controller changes. Its type follows the [cluster.Info]: fixed node ports where the cluster has an Entry, such as
// a load balancer that the stack made, and otherwise a LoadBalancer Service.
//
// # The default certificate
//
// Hosts without a certificate of their own get the default one. That is Settings.Certificate if it is set, or else
// a wildcard for the domain, which the ClusterIssuer named by [Args].Issuer signs. With neither, the controller uses
// a self-signed certificate.
//
// # More than one ingress
//
// A cluster may have several, such as a public and an internal one. Each takes its namespace and its class name
// from its component's name. Only one can use the cluster's Entry, and only one should be the default class.
//
// [config.Ingress] describes every setting.
package ingress
