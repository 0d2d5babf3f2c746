releases:
- name: shop
  namespace: shop-prod
  chart: ./chart
  postRenderer: vpagen
  postRendererArgs: [--config=vpagen.yaml, --namespace=shop-prod]
