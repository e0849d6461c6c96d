# The new version passes its readiness probe, and answers every request for a page with a 500.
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
          command:
            - sh
            - -c
            - |
              mkdir -p /tmp/site/cgi-bin && cd /tmp/site
              echo ok >healthz
              cat >cgi-bin/index.cgi <<'END'
              #!/bin/sh
              echo 'error: column "currency" does not exist' >&2
              printf 'Status: 500 Internal Server Error\r\n\r\nSomething went wrong.'
              END
              chmod +x cgi-bin/index.cgi
              exec httpd -f -p 8080
          readinessProbe:
            httpGet:
              path: /healthz
              port: 8080
            initialDelaySeconds: 1
            periodSeconds: 1
