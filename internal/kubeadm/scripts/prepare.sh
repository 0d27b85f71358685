# Makes the operating system fit for a kubelet, now and after a reboot.
command -v apt-get >/dev/null || fail "this is not Debian or Ubuntu"
[ -d /run/systemd/system ] || fail "this host does not run systemd"
[ "$(stat -f -c %T /sys/fs/cgroup)" = cgroup2fs ] ||
  fail "this host uses cgroup v1; use Debian 12, Ubuntu 22.04 or later"
for program in /usr/bin/kubelet /usr/bin/dockerd; do
  [ ! -e "$program" ] || fail "$program is installed, and would clash with what a node runs; remove its package"
done

# Wait for cloud-init, but ignore its status: its errors need not concern Kubernetes.
if command -v cloud-init >/dev/null; then cloud-init status --wait || true; fi

missing=()
for package in ca-certificates curl iproute2 iptables kmod mount openssl procps tar util-linux; do
  if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
    missing+=("$package")
  fi
done
if ((${#missing[@]})); then
  apt_update
  apt_get install --no-install-recommends "${missing[@]}"
fi

swapoff -a
if [ -f /etc/fstab ]; then
  sed -i -E 's/^([^#[:space:]]+[[:space:]]+[^[:space:]]+[[:space:]]+swap[[:space:]])/#\1/' /etc/fstab
fi
systemctl mask swap.target

printf '%s\n' overlay br_netfilter | put /etc/modules-load.d/slipway.conf 644
modprobe -a overlay br_netfilter
put /etc/sysctl.d/90-slipway.conf 644 <<'END'
net.ipv4.ip_forward = 1
net.bridge.bridge-nf-call-iptables = 1
fs.inotify.max_user_instances = 8192
fs.inotify.max_user_watches = 524288
END
sysctl -p /etc/sysctl.d/90-slipway.conf

# Without this, a restart of networkd would take the network plugin's routes away.
printf '%s\n' '[Network]' ManageForeignRoutes=no ManageForeignRoutingPolicyRules=no |
  put /etc/systemd/networkd.conf.d/slipway.conf 644

# The rule is in PREROUTING, which sees what pods send but not what the host itself sends.
put /etc/systemd/system/slipway-metadata.service 644 <<'END'
[Unit]
Description=Keep pods from the cloud's metadata service
Before=kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'rule="PREROUTING -d 169.254.169.254/32 -j DROP"; iptables -w -t raw -C $$rule || iptables -w -t raw -I $$rule'

[Install]
WantedBy=multi-user.target
END
systemctl daemon-reload
if [ -n "$owned" ]; then systemctl enable --now slipway-metadata.service; fi
