# Takes a backup now, if this host has been set up for backups.
if [ -f /etc/slipway/backup.env ]; then slipway-backup now "$mark"; fi
