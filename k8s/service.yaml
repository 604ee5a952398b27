apiVersion: v1
kind: Service
metadata:
  name: phrasegate
spec:
  selector:
    app.kubernetes.io/name: phrasegate
  ports:
    - name: http
      port: 80
      targetPort: http
