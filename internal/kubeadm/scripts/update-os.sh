# Upgrades the packages, and notes the current boot, so that the updates count only after a reboot.
if [ -n "$packages" ]; then
  apt_update
  apt_get dist-upgrade
fi
echo "$updates $(cat /proc/sys/kernel/random/boot_id)" | put /etc/slipway/os-updates 644
