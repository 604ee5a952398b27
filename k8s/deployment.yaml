apiVersion: apps/v1
kind: Deployment
metadata:
  name: phrasegate
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: phrasegate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: phrasegate
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set PHRASEGATE_* variables of its own, after the Service's name.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
      volumes:
        - name: tmp
          emptyDir: {}
      containers:
        - name: phrasegate
          image: phrasegate
          args: [serve, --host, 0.0.0.0, --port, "8080"]
          envFrom:
            # PHRASEGATE_DATABASE_URL (PostgreSQL), PHRASEGATE_ADMIN_KEY and PHRASEGATE_VLLM_URLS.
            - secretRef:
                name: phrasegate
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          volumeMounts:
            # Uploads wait here while they are read.
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
