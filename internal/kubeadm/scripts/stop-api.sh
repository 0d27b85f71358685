# Stops the API server, so that the load balancer takes it out of service while its etcd member still answers.
if [ -f "$manifests/kube-apiserver.yaml" ]; then mv "$manifests/kube-apiserver.yaml" /etc/slipway; fi
await "the API server to stop" bash -c '! pgrep -x kube-apiserver'
