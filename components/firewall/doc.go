// Package firewall decides who may reach the servers and the Kubernetes API at UpCloud.
//
// It guards the [machines.Machines] that it is given. Traffic to a server's public address is dropped unless the
// settings allow it, and only the networks in Settings.APIAllow reach the API. An empty allow-list is an error: to
// allow the whole internet, write [config.Anywhere].
//
// A cluster takes the Firewall together with the Machines, and sets up each node only after its rules are in place.
//
// [config.Firewall] describes every setting.
package firewall
