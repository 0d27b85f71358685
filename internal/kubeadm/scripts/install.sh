# Puts the downloads to use. Containers go on running meanwhile.
unpack() {
  local archive=$1 folder=$2 file
  shift 2
  rm -rf "$downloads/unpacked"
  mkdir -p "$downloads/unpacked" "$folder"
  tar -xzf "$downloads/$archive" -C "$downloads/unpacked" --no-same-owner "$@"
  find "$downloads/unpacked" -type f -perm -100 | while read -r file; do put "$folder/${file##*/}" 755 <"$file"; done
  rm -rf "$downloads/unpacked"
}
put /usr/local/bin/kubeadm 755 <"$downloads/$kubeadm"
put /usr/local/bin/kubelet 755 <"$downloads/$kubelet"
put /usr/local/bin/runc 755 <"$downloads/$runc"
unpack "$containerd" /usr/local/bin
unpack "$cni" /opt/cni/bin
if [ -n "$etcd" ]; then unpack "$etcd" /usr/local/bin --wildcards '*/etcdctl' '*/etcdutl'; fi

write_files
mkdir -p "$manifests"
systemctl daemon-reload
systemctl enable containerd kubelet
systemctl restart containerd
await "containerd" test -S /run/containerd/containerd.sock

# The fingerprint is written last, so a kubelet that runs with it shows that all the rest was done.
printf '%s\n' "KUBELET_EXTRA_ARGS=\"$flags\"" "SLIPWAY_SETTINGS=$fingerprint" | put /etc/default/kubelet 644
if [ -f /etc/kubernetes/kubelet.conf ]; then
  systemctl restart kubelet
  await "the kubelet" curl --silent --show-error --fail --max-time 10 --noproxy '*' http://127.0.0.1:10248/healthz
fi
