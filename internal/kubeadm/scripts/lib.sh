# This library is part of every step. The step's variables come before it, each as an array, and the step's own script
# follows as the function main. renderScript in script.go puts them together.
set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
umask 022

downloads=/var/lib/slipway/downloads
manifests=/etc/kubernetes/manifests
config=/etc/slipway/kubeadm.yaml

fail() {
  echo "$*" >&2
  exit 1
}

# put PATH MODE writes standard input by a rename. The kubelet ignores names that start with a dot.
put() {
  local temporary
  mkdir -p "$(dirname "$1")"
  temporary=$(mktemp "$(dirname "$1")/.slipway-XXXXXX")
  cat >"$temporary"
  chmod "$2" "$temporary"
  sync "$temporary"
  mv -f "$temporary" "$1"
}

# write_files writes the array $files, which holds a path, a mode and a text for each file. printf is built in, so no
# process list shows the text.
write_files() {
  local i
  for ((i = 0; i < ${#files[@]}; i += 3)); do
    printf %s "${files[i + 2]}" | put "${files[i]}" "${files[i + 1]}"
  done
}

# await WHAT COMMAND... repeats the command until it succeeds, for at most $seconds.
await() {
  local what=$1 end=$((SECONDS + seconds)) seen
  shift
  until seen=$("$@" 2>&1); do
    if ((SECONDS >= end)); then
      echo "waited ${seconds}s for $what; last seen: $seen" >&2
      return 1
    fi
    sleep 1
  done
}

# settings_of PROCESS prints the fingerprint of the settings that it was started with.
settings_of() {
  local pid
  pid=$(pgrep -n -x "${1:0:15}") || return 0
  tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^SLIPWAY_SETTINGS=//p' || true
}

components=(kube-apiserver kube-controller-manager kube-scheduler)

# serving FINGERPRINT succeeds if all components run with these settings, and the API server is ready.
serving() {
  local component
  for component in "${components[@]}"; do
    [ "$(settings_of "$component")" = "$1" ] || { echo "$component does not run with these settings" && return 1; }
  done
  curl --silent --show-error --fail --max-time 10 --noproxy '*' \
    --cacert /etc/kubernetes/pki/ca.crt "https://$address:6443/readyz"
}

# use_own_api points a control plane's kubeconfigs at its own API server, because a load balancer may be unable to
# send a server's traffic back to that server.
use_own_api() {
  local file
  for file in /etc/kubernetes/{admin,super-admin,kubelet}.conf; do
    if [ -f "$file" ]; then sed -i "s|server: .*|server: https://$address:6443|" "$file"; fi
  done
}

start_renewals() {
  systemctl daemon-reload
  systemctl enable --now slipway-renew.timer
}

apt_get() {
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l apt-get --quiet --yes \
    -o DPkg::Lock::Timeout="$seconds" -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@"
}

# apt_update retries, because the lock on the package lists takes no timeout. It also finishes an interrupted install,
# which would block the next one.
apt_update() {
  await "the package lists" apt_get -o APT::Update::Error-Mode=any update
  await "the package manager" env DEBIAN_FRONTEND=noninteractive dpkg --force-confdef --force-confold --configure -a
}

# diagnose prints the end of the kubelet's log, and of each static pod that is not running.
diagnose() {
  local component log
  echo "--- kubelet"
  journalctl --no-pager -o cat -u kubelet -n 6 || true
  for component in etcd "${components[@]}"; do
    log=$(ls -t /var/log/pods/kube-system_"$component"-*/*/*.log 2>/dev/null | head -n 1) || true
    if [ -n "$log" ] && [ -z "$(pgrep -x "${component:0:15}")" ]; then
      echo "--- $component"
      tail -n 4 "$log"
    fi
  done
}

lock() {
  exec 9>/run/slipway.lock
  flock 9
}

# locked STEP runs main. The output goes to a file, so that a dropped connection does not end the step. The host's lock
# keeps a rerun from starting the step while it still runs.
locked() {
  local log=/var/log/slipway/$1.log status
  trap '' HUP
  trap : TERM
  lock
  install -d -m 700 /var/log/slipway
  set +e
  (
    set -e
    main
  ) 9>&- </dev/null >"$log" 2>&1
  status=$?
  if ((status != 0)); then
    echo "--- $log"
    tail -n 20 "$log"
    if [[ $1 =~ ^(install|init|join|upgrade)$ ]]; then diagnose; fi
  fi >&2
  if [ "$1" = backup ]; then cat "$log"; fi
  return $status
}
