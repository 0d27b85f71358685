// Package cloud lists the clouds that Slipway knows. Plans, reports and commands learn about a cloud only from here.
//
// To add a cloud, make a folder beside this file that is named after the cloud's Pulumi plugin, write its
// [plan.Table] there, and add a line to the list below. This package's tests then check the table.
package cloud

import (
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud"
	"github.com/slipway-platform/slipway/internal/plan"
)

// entry is what one cloud gives to Slipway.
type entry struct {
	// table describes the cloud's resource types.
	table *plan.Table
	// api lets the commands check the account, and read its prices. It may be left out.
	api account.API
}

var clouds = []entry{
	{table: upcloud.Table, api: upcloud.API},
}

// Tables returns the table of each cloud.
func Tables() plan.Tables {
	var tables plan.Tables
	for _, cloud := range clouds {
		tables = append(tables, cloud.table)
	}
	return tables
}
