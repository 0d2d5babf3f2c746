apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: shop-checkout-deployment
  namespace: shop
  labels:
    vpagen.dev/managed: "true"
    vpagen.dev/profile: memory
  annotations:
    vpagen.dev/config: prod
    vpagen.dev/opt-in: parent
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: shop-checkout
  updatePolicy:
    updateMode: "InPlaceOrRecreate"
  resourcePolicy:
    containerPolicies:
    - containerName: "*"
      controlledResources:
      - memory
      controlledValues: RequestsOnly
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: shop-storefront-deployment
  namespace: shop
  labels:
    vpagen.dev/managed: "true"
    vpagen.dev/profile: memory
  annotations:
    vpagen.dev/config: prod
    vpagen.dev/opt-in: parent
spec:
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: shop-storefront
  updatePolicy:
    updateMode: "InPlaceOrRecreate"
  resourcePolicy:
    containerPolicies:
    - containerName: "*"
      controlledResources:
      - memory
      controlledValues: RequestsOnly
