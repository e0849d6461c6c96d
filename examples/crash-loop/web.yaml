# The new version crashes because a required environment variable is not set.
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
          command: [sh, -c, 'echo "fatal: DATABASE_URL is not set" >&2; exit 1']
          readinessProbe:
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
