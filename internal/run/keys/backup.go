package keys

import "time"

var movesBackups = protection(changed, "Backups go to another place, and restore does not find the earlier ones there.")

var backupKeys = table{
	"enabled": protection(turnedOff, "Backups are turned off.").inResources(),
	"recipients": all(
		exposure(added, "Whoever has this key can read new backups, with all Secrets and the cluster's keys."),
		protection(removed, "The key that is removed cannot decrypt new backups."),
	),

	"s3":           partOf("backup.createBucket"),
	"createBucket": movesBackups,
	"s3.endpoint":  movesBackups,
	"s3.bucket":    movesBackups,
	"prefix":       movesBackups,
	"region":       movesBackups.when(keepsOwnBucket),
	"s3.accessKey": harmless,
	"s3.secretKey": harmless,

	"every": all(
		protection(raised, "A restore may lose more of the latest changes."),
		protection(lowered, "The backups that are kept reach back less than a day.").when(keepsUnderADay),
	),
	"keep": data(lowered, "The next backup deletes the oldest ones, down to this number."),
}.under("backup")

func keepsOwnBucket(c change) bool {
	return c.before.Backup.CreateBucket && c.after.Backup.CreateBucket
}

func keepsUnderADay(c change) bool {
	backup := c.after.Backup
	return backup.Every*time.Duration(backup.Keep) < 24*time.Hour
}
