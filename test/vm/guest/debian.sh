#!/bin/sh
# Makes, in the current folder, a blank Debian 13 (disk.raw, vmlinuz), the programs that come from Debian (programs/)
# and the layers that images share (*.tar). Nothing runs in the new system but debootstrap.
set -eu
umask 022
mkdir debs work programs
bootstrap() {
	debootstrap --arch=amd64 --variant=minbase --cache-dir="$PWD/debs" "$@" http://deb.debian.org/debian
}
unpack() {
	into=$1
	shift
	mkdir -p "$into"
	for package; do dpkg-deb --extract debs/"$package"_*.deb "$into"; done
}

root=work/root
bootstrap --include=systemd,systemd-sysv,udev,dbus,linux-image-cloud-amd64,openssh-server,sudo,iproute2,ca-certificates,kmod,procps trixie $root
bootstrap --download-only --include=curl,ipset,iptables,nftables,runc,containernetworking-plugins,busybox-static,catatonit trixie work/more

unpack programs runc containernetworking-plugins busybox-static catatonit

unpack work/libc libc6
rm -r work/libc/usr/lib/x86_64-linux-gnu/gconv
mkdir work/libc/usr/bin work/libc/usr/sbin
mkdir -m 1777 work/libc/tmp
for dir in bin sbin lib lib64; do ln -s usr/$dir work/libc/$dir; done

unpack work/netfilter iptables libip4tc2 libip6tc2 libxtables12 libmnl0 libnftnl11 libnetfilter-conntrack3 libnfnetlink0 netbase \
	nftables libnftables1 libedit2 libbsd0 libmd0 libtinfo6 libgmp10 libjansson4
for name in iptables ip6tables; do
	for suffix in '' -save -restore; do ln -s xtables-nft-multi work/netfilter/usr/sbin/$name$suffix; done
done

# What Cilium's chart and agent call, beside netfilter.
unpack work/utilities bash coreutils findutils grep mount util-linux iproute2 ipset libipset13t64 libacl1 libattr1 \
	libblkid1 libbpf1 libcap2 libelf1t64 libmount1 libpcre2-8-0 libselinux1 libzstd1 zlib1g
ln -s bash work/utilities/usr/bin/sh

mkdir -p work/shell/bin
mkdir -m 1777 work/shell/tmp
cp programs/usr/bin/busybox work/shell/bin/
for name in $(programs/usr/bin/busybox --list | grep -vx busybox); do ln -s busybox "work/shell/bin/$name"; done

for layer in libc netfilter utilities shell; do
	tar --create --file=$layer.tar --directory=work/$layer --exclude=./usr/share .
done

# The apt source is on the disk. It has every package above, so versions always agree.
mkdir $root/srv/apt
cp debs/*.deb $root/srv/apt/
(
	cd $root/srv/apt
	# apt would read the escaped colon of an epoch as part of a URL.
	for deb in *%3a*; do mv "$deb" "$(echo "$deb" | sed 's/%3a/-/')"; done
	dpkg-scanpackages . >Packages
)
echo 'deb [trusted=yes] file:/srv/apt ./' >$root/etc/apt/sources.list
rm -f $root/var/cache/apt/archives/*.deb $root/var/lib/apt/lists/*_* $root/etc/apt/sources.list.d/*

# What tells one machine from another comes at the first boot, in a script that QEMU passes as a credential.
rm -f $root/etc/ssh/ssh_host_* $root/etc/hostname $root/etc/resolv.conf $root/var/lib/dbus/machine-id
: >$root/etc/machine-id
cat >$root/etc/systemd/system/first-boot.service <<'UNIT'
[Unit]
ConditionPathExists=!/etc/hostname
DefaultDependencies=no
After=local-fs.target
Before=sysinit.target systemd-networkd.service

[Service]
Type=oneshot
ImportCredential=first-boot
ExecStart=/bin/sh -eu %d/first-boot
StandardOutput=journal+console
UNIT
mkdir -p $root/etc/systemd/system/sysinit.target.wants
ln -s ../first-boot.service $root/etc/systemd/system/sysinit.target.wants/
ln -s /usr/lib/systemd/system/systemd-networkd.service $root/etc/systemd/system/multi-user.target.wants/
# Periodic jobs would take emulated time from the test, or its apt lock.
rm -f $root/etc/systemd/system/timers.target.wants/*

dd if=/dev/urandom of=$root/swapfile bs=1M count=64 status=none
chmod 600 $root/swapfile
mkswap $root/swapfile
printf '%s\n' '/dev/nvme0n1 / ext4 noatime 0 0' '/swapfile none swap sw 0 0' >$root/etc/fstab

cp $root/boot/vmlinuz-* vmlinuz
mke2fs -q -t ext4 -E lazy_itable_init=0 -d $root disk.raw 16G
rm -r debs
rm -r --one-file-system work
