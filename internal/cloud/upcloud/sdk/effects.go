package sdk

// RestartedBy lists the inputs for whose change the plugin stops a server.
var RestartedBy = []string{"plan", "cpu", "mem", "networkInterfaces", "template"}
