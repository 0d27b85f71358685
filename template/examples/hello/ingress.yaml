# The host is under the platform's domain, so the default certificate covers it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hello
spec:
  ingressClassName: ${SLIPWAY_INGRESS_CLASS}
  tls:
    - hosts: ["hello.${SLIPWAY_DOMAIN}"]
  rules:
    - host: hello.${SLIPWAY_DOMAIN}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: hello, port: {name: http}}
