apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: phrasegate
  # With another controller, give it the same settings in its own terms.
  annotations:
    nginx.ingress.kubernetes.io/force-ssl-redirect: "true"
    # PHRASEGATE_MAX_UPLOAD_BYTES.
    nginx.ingress.kubernetes.io/proxy-body-size: 2048m
    # Beyond `wait=60`, since a large upload is read before it is answered.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "600"
    # Buffers would put patient text on the controller's disk.
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
spec:
  ingressClassName: nginx
  tls:
    - hosts: [phrasegate.example.org]
      secretName: phrasegate-tls
  rules:
    - host: phrasegate.example.org
      http:
        # Every route but /metrics, /healthz and /readyz, so `/` must stay exact.
        paths:
          - path: /
            pathType: Exact
            backend:
              service: {name: phrasegate-api, port: {name: http}}
          # The site, and the scripts that /docs loads.
          - path: /ui
            pathType: Prefix
            backend:
              service: {name: phrasegate-api, port: {name: http}}
          - path: /v1
            pathType: Prefix
            backend:
              service: {name: phrasegate-api, port: {name: http}}
          - path: /docs
            pathType: Prefix
            backend:
              service: {name: phrasegate-api, port: {name: http}}
          # ingress-nginx refuses a dot in the other types of path.
          - path: /openapi.json
            pathType: ImplementationSpecific
            backend:
              service: {name: phrasegate-api, port: {name: http}}
