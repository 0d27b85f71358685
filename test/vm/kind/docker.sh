#!/bin/sh
# Makes, in the current folder, Docker's client (docker) and a copy of the blank disk in $BLANK (disk.raw). The copy's
# /srv/docker.tar holds Debian's Docker and the node image $IMAGE. That has the base files of the kind module in $KIND,
# and the programs of Kubernetes $VERSION in $KUBERNETES.
set -eu
umask 022
mkdir debs work
bootstrap() {
	debootstrap --arch=amd64 --variant=minbase --cache-dir="$PWD/debs" "$@" http://deb.debian.org/debian
}
node=work/node
bootstrap --include=systemd,conntrack,iptables,nftables,iproute2,kmod,jq,procps,runc trixie $node
bootstrap --download-only --include=docker.io,docker-cli,containernetworking-plugins trixie work/more
for package in docker.io docker-cli containerd runc tini containernetworking-plugins; do
	dpkg-deb --extract debs/"$package"_*.deb work/docker
done

cp -r --no-preserve=mode "$KIND"/images/base/files/* $node/
chmod +x $node/usr/local/bin/* $node/kind/bin/*
mkdir -p $node/etc/kubernetes/manifests $node/etc/cni/net.d $node/usr/lib/cni $node/kind/patches
ln -s ../lib/systemd/systemd $node/usr/sbin/init
printf 'v%s' "$VERSION" >$node/kind/version
for name in kubeadm kubelet kubectl; do cp "$KUBERNETES/$name" $node/usr/bin/; done
for name in containerd containerd-shim-runc-v2; do cp work/docker/usr/bin/$name $node/usr/local/bin/; done
work/docker/usr/bin/ctr oci spec |
	chroot $node jq 'del(.process.rlimits) | .hooks.createContainer = [{path: "/kind/bin/mount-product-files.sh"}]' \
		>$node/etc/containerd/cri-base.json

# Debian's containerd looks for the plugins here, and not in /opt/cni/bin as kind's own does. Without them the node
# is Ready all the same, but pods outside the host's network stay in ContainerCreating.
for name in host-local loopback portmap ptp; do cp work/docker/usr/lib/cni/$name $node/usr/lib/cni/; done
# This stands in for kindnet, which gives each node such a file with the node's own range.
cat >$node/etc/cni/net.d/10-ptp.conflist <<'END'
{"cniVersion": "0.3.1", "name": "ptp", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam",
    "ranges": [[{"subnet": "10.244.0.0/24"}]], "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END

# A node has 30 seconds to boot, so it starts nothing else and does not wait for containerd.
rm -f $node/etc/systemd/system/*.wants/*
for target in basic local-fs multi-user sysinit timers; do rm -f $node/usr/lib/systemd/system/$target.target.wants/*; done
rm -f $node/usr/lib/systemd/system-generators/*
chroot $node systemctl enable containerd kubelet
mkdir $node/etc/systemd/system/containerd.service.d
printf '%s\n' '[Unit]' 'DefaultDependencies=no' '[Service]' 'TimeoutStartSec=10min' \
	>$node/etc/systemd/system/containerd.service.d/emulation.conf

# Emulation is too slow to keep a lease or to pass a liveness probe, and has no time to spare for CoreDNS.
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
	echo '- {op: remove, path: /spec/containers/0/livenessProbe}' >$node/kind/patches/$name+json.yaml
done
for name in kube-controller-manager kube-scheduler; do
	echo '- {op: add, path: /spec/containers/0/command/-, value: --leader-elect=false}' >>$node/kind/patches/$name+json.yaml
done
cat >$node/usr/local/bin/kubeadm <<'END'
#!/bin/sh -e
if [ "$1" = init ]; then
	systemctl start containerd
	sed -i -e '/^apiServer:/a\  timeoutForControlPlane: 20m' \
		-e '/^kind: InitConfiguration/a\patches: {directory: /kind/patches}' /kind/kubeadm.conf
	set -- "$@" --skip-phases=preflight,addon/coredns
fi
exec /usr/bin/kubeadm "$@"
END
chmod +x $node/usr/local/bin/kubeadm

# The image is laid out as Docker stores it, since `docker import` takes minutes under emulation.
rm -r $node/usr/share/doc $node/usr/share/locale $node/usr/share/man $node/var/cache/* $node/var/lib/apt $node/dev/*
layer=$(tar --create --directory=$node . | sha256sum | cut -d' ' -f1)
cat >work/image.json <<END
{"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": ["sha256:$layer"]},
 "config": {"Entrypoint": ["/usr/local/bin/entrypoint", "/sbin/init"], "Env": ["container=docker"],
  "StopSignal": "SIGRTMIN+3"}}
END
image=$(sha256sum work/image.json | cut -d' ' -f1)
layers=work/docker/var/lib/docker/overlay2
index=work/docker/var/lib/docker/image/overlay2
mkdir -p $layers/node $layers/l $index/imagedb/content/sha256 "$index/layerdb/sha256/$layer"
mv $node $layers/node/diff
printf node >$layers/node/link
ln -s ../node/diff $layers/l/node
printf node >"$index/layerdb/sha256/$layer/cache-id"
printf 0 >"$index/layerdb/sha256/$layer/size"
printf 'sha256:%s' "$layer" >"$index/layerdb/sha256/$layer/diff"
mv work/image.json "$index/imagedb/content/sha256/$image"
printf '{"Repositories": {"%s": {"%s": "sha256:%s"}}}' "${IMAGE%:*}" "$IMAGE" "$image" >$index/repositories.json

# The client runs outside the guest.
mv work/docker/usr/bin/docker .
rm -r work/docker/usr/share work/docker/usr/lib/cni work/docker/etc
tar --extract --file="$BLANK/netfilter.tar" --directory=work/docker
tar --create --file=work/docker.tar --directory=work/docker .
ln -s "$BLANK/vmlinuz" "$BLANK/programs" "$BLANK"/*.tar .
cp --sparse=always "$BLANK/disk.raw" .
debugfs -w -R 'write work/docker.tar /srv/docker.tar' disk.raw
rm -r debs
rm -r --one-file-system work
