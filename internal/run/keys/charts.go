package keys

import (
	"cmp"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

var chartKeys = merge(
	table{
		"charts.dir": notJudged(changed, "Slipway does not compare the charts in a folder with the others."),
		"charts.mirror": all(
			exposure(set|replaced, "Whoever can push to this registry decides what runs in the cluster."),
			notJudged(changed, "The add-ons' pods restart, and Slipway does not check that their images can be pulled."),
		),
	},
	overrideKeys(chart.Cilium).under("cluster.cilium"),
	overrideKeys(chart.MetalLB).under("cluster.metallb"),
	overrideKeys(chart.MetricsServer).under("cluster.metricsServer"),
	overrideKeys(chart.CertManager).under("certManager"),
	overrideKeys(chart.Traefik).under("ingress.traefik"),
	overrideKeys(chart.Flux).under("gitops"),
)

// overrideKeys declares the keys of a config.Chart. What is not set there comes from the pin.
func overrideKeys(pin chart.Pin) table {
	otherChart := all(
		exposure(set|replaced, "Another chart is installed, with an administrator's rights."),
		notJudged(changed, "Slipway does not read what that chart installs."),
	)
	versions := func(c change) (before, after string) {
		return cmp.Or(c.oldText(), pin.Version), cmp.Or(c.newText(), pin.Version)
	}
	takesPatch := func(c change) bool { return isPatch(versions(c)) }
	goesBack := func(c change) bool { return !c.isNew && isDowngrade(versions(c)) }
	ciliumSkips := func(c change) bool { return pin == chart.Cilium && !c.isNew && skipsMinor(versions(c)) }
	return table{
		"chart.repository": otherChart,
		"chart.name":       otherChart,
		"chart.version": all(
			outage(changed, "An earlier release may not understand the objects and values of a later one.").
				when(goesBack),
			outage(changed, "Cilium supports only upgrades by one minor.").when(ciliumSkips),
			notJudged(changed, "Slipway does not compare two releases of a chart.").when(not(takesPatch)),
		),
		"chart.values": notJudged(changed, "Slipway does not know what this Helm value does."),
	}
}

// isDowngrade tells whether a version is of an earlier minor than another.
func isDowngrade(oldText, newText string) bool {
	before, after, ok := parseVersions(oldText, newText)
	return ok && after.LessThan(before) && !isPatch(newText, oldText)
}

func skipsMinor(oldText, newText string) bool {
	before, after, ok := parseVersions(oldText, newText)
	return ok && after.Minor() > before.Minor()+1
}
