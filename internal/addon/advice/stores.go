package advice

import (
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// Backup looks at the backup section.
func Backup(b config.Backup, c config.Cluster) Warnings {
	if !b.On() {
		return nil
	}
	var w Warnings
	if b.Keep == 1 {
		w.addf("backup.keep", "1 lets the next backup after a mistake replace the last good one; keep several")
	}
	if b.CreateBucket && c.Provider == config.ProviderUpCloud {
		w.unknown("backup.region", "region", b.Region, storageRegions)
	}
	if b.S3 == nil {
		return w
	}
	const path = "backup.s3.endpoint"
	host := hostOf(b.S3.Endpoint)
	w.usedByNodes(path, b.S3.Endpoint)
	w.insideCluster(path, addressOf(host), c)
	w.unencrypted(path, b.S3.Endpoint, "tamper with the backups")
	if strings.HasPrefix(host, b.S3.Bucket+".s3") {
		w.addf(path, "%s starts with the bucket's name; leave that out", host)
	}
	region, isAmazon := strings.CutSuffix(strings.TrimPrefix(host, "s3."), ".amazonaws.com")
	if isAmazon && strings.Count(region, "-") >= 2 && !strings.Contains(region, b.Region) {
		w.addf("backup.region", "%q is not the region of %s, which then refuses every request; set that one", b.Region, host)
	}
	return w
}

// Charts looks at the charts section.
func Charts(charts config.Charts, c config.Cluster) Warnings {
	var w Warnings
	if c.Provider.UsesKubeadm() || c.Provider == config.ProviderUKS {
		w.usedByNodes("charts.mirror", charts.Mirror)
	}
	return w
}
