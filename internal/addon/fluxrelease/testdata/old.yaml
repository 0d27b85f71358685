# A release that nobody has touched for years. Its HelmRepository is in another folder.
kind: HelmRelease
apiVersion: helm.toolkit.fluxcd.io/v2beta1
metadata:
  namespace: kube-system
  name: cilium # was: cni
spec:
  interval: 1h
  releaseName: cilium #keep
  upgrade: {remediation: {retries: 1}}
  chart:
    spec:
      version: "1.13.1"
      chart: cilium
      sourceRef: {kind: HelmRepository, namespace: sources, name: isovalent}
  values:
    # debug:
    #   enabled: true

    hubble:
      metrics:
        enabled: [ flow, dns:query;labelsContext=source_pod ]
        serviceMonitor: {enabled: true}
    operator:
      replicas: 1
      # One is enough here.
      enabled: true
