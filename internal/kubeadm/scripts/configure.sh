# Restarts a control plane with new settings. If it does not come back it gets its old ones again, since nothing
# can be mended on a cluster without an API.
previous=/etc/slipway/previous
before=$(settings_of kube-apiserver)
rm -rf "$previous"
install -d -m 700 "$previous"
cp -a /etc/kubernetes/{manifests,pki,slipway} "$previous"

apply() {
  rm -f /etc/kubernetes/pki/apiserver.{crt,key} &&
    kubeadm init phase certs apiserver --config "$config" &&
    kubeadm init phase control-plane all --config "$config" &&
    await "the control plane" serving "$fingerprint"
}
write_files
use_own_api
start_renewals
if ! apply; then
  why=$(diagnose)
  (cd "$previous" && find pki slipway manifests -type f) | while read -r file; do
    put "/etc/kubernetes/$file" 600 <"$previous/$file"
  done
  await "the earlier settings" serving "$before" || true
  rm -rf "$previous"
  fail "$why"$'\n'"The control plane did not start with the new settings, and has its earlier ones again."
fi
rm -rf "$previous"
