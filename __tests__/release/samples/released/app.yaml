apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  version: '3'
---
apiVersion: v1
kind: Secret
metadata:
  name: keys
stringData:
  password: only-a-sample
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: { app: web }
  ports: [{ port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    kube-rollout/restart-on-config: 'true'
spec:
  replicas: 1
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      creationTimestamp: null
      labels: { app: web }
    spec:
      nodeName: virtual
      containers:
        - name: app
          image: lab.test/app:3
          envFrom: [{ configMapRef: { name: settings } }, { secretRef: { name: keys } }]
          resources:
            requests: { cpu: 0.01 }
          readinessProbe:
            exec: { command: ['true'] }
