# A cluster whose owner filled in the machines, and left the rest open or empty.
prefix          = "shop"
zone            = "nl-ams1"
template_name   = "Debian GNU/Linux 12 (Bookworm)"
username        = "operator"
ssh_public_keys = ["alice's key goes here", "bob's key goes here"]
inventory_file  = "hosts.ini"

machines = {
  "master-0" : { "node_type" : "master", "cpu" : "4", "mem" : "8192", "disk_size" : 60, "additional_disks" : {} },
  "worker-0" : { "node_type" : "worker", "cpu" : "4", "mem" : "8192", "disk_size" : 60, "additional_disks" : {} },
  "worker-1" : { "node_type" : "worker", "cpu" : "4", "mem" : "8192", "disk_size" : 60, "additional_disks" : {} },
  "worker-2" : { "node_type" : "worker", "cpu" : "4", "mem" : "8192", "disk_size" : 60, "additional_disks" : {} },
}

master_allowed_remote_ips = [{ start_address = "0.0.0.0", end_address = "255.255.255.255" }]
master_allowed_ports      = []
k8s_allowed_remote_ips    = [{ start_address = "0.0.0.0", end_address = "255.255.255.255" }]
worker_allowed_ports      = []
firewall_default_deny_out = false
firewall_default_deny_in  = false
firewall_enabled          = false

loadbalancers        = {}
loadbalancer_plan    = "development"
loadbalancer_enabled = false
