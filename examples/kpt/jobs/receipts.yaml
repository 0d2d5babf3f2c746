apiVersion: batch/v1
kind: CronJob
metadata:
  name: receipts
  annotations:
    vpagen.dev/profile: initial # a running job is never restarted
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: receipts} # VPA finds a CronJob's pods by these
        spec:
          restartPolicy: Never
          containers:
          - name: receipts
            image: registry.example.com/shop/receipts:1.0.0
            resources:
              requests: {cpu: 200m, memory: 256Mi}
