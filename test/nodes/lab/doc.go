// Package lab starts sealed hosts behind a load balancer. A sealed host is a set of Linux namespaces that can neither
// change the machine nor reach its network. Each has a real sshd, and runs real kubeadm, etcd and Kubernetes as plain
// processes. The stand-ins for systemd, containerd and the kubelet are in tools/nodes.
package lab
