# Ends the controller manager, and waits until the kubelet has started it again.
old=$(pgrep -n -x kube-controller) || exit 0
kill "$old"
restarted() {
  local new
  new=$(pgrep -n -x kube-controller) && [ "$new" != "$old" ]
}
await "the controller manager to start again" restarted
