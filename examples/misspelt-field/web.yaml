# The server-side dry run rejects the misspelt field `readynessProbe`, so nothing is written.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.37
          command: [httpd, -f, -p, '8080', -h, /site]
          readynessProbe:
            httpGet:
              port: 8080
            initialDelaySeconds: 1
            periodSeconds: 1
          volumeMounts:
            - name: site
              mountPath: /site
      volumes:
        - name: site
          configMap:
            name: settings
