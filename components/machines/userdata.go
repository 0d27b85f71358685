package machines

import (
	"fmt"
	"strings"
)

// userData runs once, at first boot. Any pod could read it, so it holds nothing secret. All that goes into the
// script has been parsed as an address.
func (b *builder) userData(bastion bool) string {
	script := "#!/bin/sh\nset -eu\n"
	if bastion {
		script += fmt.Sprintf(preferPublicRoute, b.Settings.NetworkCIDR)
	}
	return script + fmt.Sprintf(setResolvers, strings.Join(b.resolvers(), " "))
}

// preferPublicRoute keeps the bastion off the private network's default route. That leads to NAT, by which replies
// to SSH would be lost. The network's other routes stay. Under systemd-networkd a high metric does it. Under any
// other manager, a service deletes the route whenever DHCP adds it.
const preferPublicRoute = `nic=$(ip -o -4 addr show to %s | awk '{print $2; exit}')
unit=$(networkctl status "$nic" 2>/dev/null | awk '/Network File: \// {print $3}')
if [ -n "$unit" ]; then
  dir=/etc/systemd/network/$(basename "$unit").d
  mkdir -p "$dir"
  printf '[DHCPv4]\nRouteMetric=4096\n' >"$dir/prefer-public.conf"
  networkctl reload
else
  mkdir -p /etc/slipway /etc/systemd/system
  cat >/etc/slipway/prefer-public <<END
drop() { ip route del default dev "$nic" 2>/dev/null || true; }
ip -4 monitor route | { drop; while read -r _; do drop; done; }
END
  cat >/etc/systemd/system/slipway-prefer-public.service <<END
[Unit]
Description=Keep the default route off the private network
[Service]
ExecStart=/bin/sh /etc/slipway/prefer-public
Restart=always
[Install]
WantedBy=multi-user.target
END
  systemctl enable --now slipway-prefer-public.service
fi
ip route del default dev "$nic" || true
`

// setResolvers is needed because not every template takes its resolvers from DHCP.
const setResolvers = `mkdir -p /etc/systemd/resolved.conf.d
printf '[Resolve]\nDNS=%s\n' >/etc/systemd/resolved.conf.d/slipway.conf
systemctl try-restart systemd-resolved || true
`
