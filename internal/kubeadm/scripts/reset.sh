# Takes the cluster's keys, data and pods off a host. Its programs stay.
for unit in slipway-renew.timer slipway-backup.timer kubelet.service; do
  if [ -f "/etc/systemd/system/$unit" ]; then systemctl disable --now "$unit"; fi
done
# Without admin.conf, kubeadm does not wait for a cluster that may be gone.
rm -f /etc/kubernetes/admin.conf
if [ -x /usr/local/bin/kubeadm ]; then
  kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock --skip-phases remove-etcd-member
fi
await "etcd and the API server to stop" \
  bash -c '! pgrep -f "^(/[^ ]*/)?(etcd .*--data-dir=/var/lib/etcd( |$)|kube-apiserver )"'
if [ -z "${keep:-}" ]; then
  rm -rf /var/lib/etcd/member /var/lib/slipway/{*.db,*.snapshot,replaced-*}
elif [ -d /var/lib/etcd/member ]; then
  mv /var/lib/etcd/member "$(mktemp -d "/var/lib/slipway/replaced-$(date -u +%Y%m%dT%H%M%SZ)-XXX")"
fi
rm -rf /etc/kubernetes /etc/cni/net.d/*cilium*
# A host that keeps etcd's data also keeps its claim file, so that a later reset knows the data is ours to delete.
if [ -n "${keep:-}" ] && [ -d /etc/slipway ]; then
  find /etc/slipway -mindepth 1 ! -name claim -delete
else
  rm -rf /etc/slipway
fi
