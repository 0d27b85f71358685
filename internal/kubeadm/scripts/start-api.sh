# Starts an API server that the step stop-api has stopped.
if [ -f /etc/slipway/kube-apiserver.yaml ]; then mv /etc/slipway/kube-apiserver.yaml "$manifests"; fi
