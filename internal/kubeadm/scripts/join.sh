# Joins the cluster, and then deletes the file that holds the token.
write_files
# Only a control plane has $config. Its join can fail late and still make it a member of etcd, so its renewals and
# kubeconfigs are set up whether the join succeeds or not.
if [ -f "$config" ]; then
  start_renewals
  trap 'rm -f /etc/slipway/join.yaml; use_own_api; systemctl restart kubelet' EXIT
else
  trap 'rm -f /etc/slipway/join.yaml' EXIT
fi
kubeadm join --config /etc/slipway/join.yaml
