# The home page was published before its template was rendered. Only the canary gets this version.
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  index.html: '{{ greeting }}'
