# What UpCloud asks for a month, before VAT. These figures are second-hand: they come from third parties' copies
# of upcloud.com/pricing. An item that is not listed is reported as unpriced.
date: 2026-11-13
currency: EUR
prices:
  server STARTER-2xCPU-4GB: 12
  server STARTER-2xCPU-8GB: 18
  server STARTER-4xCPU-8GB: 20
  server STARTER-4xCPU-16GB: 28
  server PREMIUM-2xCPU-4GB: 26
  server PREMIUM-2xCPU-8GB: 38
  server PREMIUM-4xCPU-8GB: 52
  server PREMIUM-4xCPU-16GB: 92
  server CLOUDNATIVE-2xCPU-4GB: 15
  server CLOUDNATIVE-2xCPU-8GB: 24
  server CLOUDNATIVE-4xCPU-8GB: 32
  server CLOUDNATIVE-4xCPU-16GB: 68
  GB of maxiops disk: 0.22
  GB of standard disk: 0.085
  GB of hdd disk: 0.056
  IPv4 address: 3.47
  object storage, first 250 GB: 5
  managed Kubernetes dev-md: 0
  managed Kubernetes prod-md-ha: 60
  load balancer essentials: 0
  gateway essentials: 0
# The GB of root disk that come with a plan. A plan that is not listed is taken to include all of it. That of
# the STARTER plans is Standard disk.
includedDisk:
  STARTER-2xCPU-4GB: 30
  STARTER-2xCPU-8GB: 40
  STARTER-4xCPU-8GB: 40
  STARTER-4xCPU-16GB: 50
  PREMIUM-2xCPU-4GB: 50
  PREMIUM-2xCPU-8GB: 100
  PREMIUM-4xCPU-8GB: 100
  PREMIUM-4xCPU-16GB: 150
