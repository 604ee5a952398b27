apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
images:
  # Build the Dockerfile, push it, and give its name here.
  - name: phrasegate
    newName: phrasegate
    newTag: 0.1.0
