# Each night's pod is sized as it starts.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
  annotations:
    vpagen.dev/profile: initial
spec:
  schedule: "30 2 * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: invoices} # VPA finds a CronJob's pods by these
        spec:
          restartPolicy: OnFailure
          containers:
          - name: invoices
            image: registry.example.com/shop/invoices:1.9.4
            resources:
              requests:
                cpu: 250m
                memory: 256Mi
