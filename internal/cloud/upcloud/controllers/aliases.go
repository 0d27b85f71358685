package controllers

import (
	"github.com/slipway-platform/slipway/internal/addon/csrapprover"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
)

// Target is another name of [kubesystem.Target].
type Target = kubesystem.Target

// Approver is another name of [csrapprover.Install].
var Approver = csrapprover.Install
