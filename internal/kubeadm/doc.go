// Package kubeadm builds a Kubernetes cluster on servers, and changes, backs up and restores it. It reaches the
// servers by SSH, and knows nothing of Pulumi's engine or of any cloud.
//
// Every operation looks at the live hosts and the live cluster, does what is missing and checks the result. So any
// operation can be interrupted and run again.
//
// # Where to start
//
// [Open] returns a [Cluster], whose methods are the operations. Each has a file that reads as a list of steps. In
// the order of a cluster's life:
//
//	check.go      refuses an unsafe edit before anything changes
//	batch.go      splits the replacement of many nodes into several runs
//	prepare.go    gets a host ready for a node, and releases it afterwards
//	bootstrap.go  runs `kubeadm init`, once
//	reconcile.go  decides whether a node must join (join.go) or be updated (update.go)
//	restart.go    drains a node whose server the cloud is about to restart
//	remove.go     takes a node out of the cluster
//	backup.go     schedules and takes backups of etcd
//	restore.go    rebuilds the cluster from a backup
//	teardown.go   says what a destroyed cluster leaves behind
//
// # The parts
//
// The operations are made of parts with one job each. [Open] connects the parts, and none of them knows the Cluster.
//
//	apiClient          talks to the Kubernetes API (apiclient.go, nodes.go)
//	hostDialer, host   connect by SSH, and run the files in scripts/ (host.go)
//	renderer           renders kubeadm's settings and a node's other files (files.go, settings.go)
//	storedSpec         is the list of nodes that the stack asks for, kept in the cluster (storedspec.go)
//	clusterHealth      says which nodes can run pods (health.go)
//	controlPlaneProbe  asks each etcd member and API server how it is (probe.go)
//	membership         adds and removes etcd members (membership.go)
//	backups            takes a backup, on request or before a risky step (backup.go)
//
// Three more parts take a node out of service, always in this order:
//
//	maintenanceLease   waits until few enough other nodes are being worked on (maintenance.go)
//	disruptionBudget   checks that the cluster can spare the node (budget.go)
//	drainer            drains the node, and uncordons it once it is healthy again (drain.go)
//
// The names of ConfigMaps, annotations, JSON fields and files on hosts are stored in users' clusters, so they never
// change.
package kubeadm
