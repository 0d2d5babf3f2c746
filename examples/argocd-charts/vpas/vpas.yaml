apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: blog-deployment
  namespace: blog-prod
  labels:
    vpagen.dev/managed: "true"
    vpagen.dev/profile: observe
  annotations:
    vpagen.dev/config: apps
    vpagen.dev/opt-in: rule
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: blog
  updatePolicy:
    updateMode: "Off"
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: blog-deployment
  namespace: blog-staging
  labels:
    vpagen.dev/managed: "true"
    vpagen.dev/profile: observe
  annotations:
    vpagen.dev/config: apps
    vpagen.dev/opt-in: rule
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: blog
  updatePolicy:
    updateMode: "Off"
