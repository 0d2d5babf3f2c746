apiVersion: v1
binaryData:
  record.json.gz: H4sIAAAAAAAA/7SSP68aMRDE+3yMLSMTlNZ1mhQJiIImotiz504WZu34zyGE/N0jH1I40qR475WeHf20M+s7zZEz6V93Er4gRzYgTRYjV19ILSppCt5uLKIPtwuk654H+Ex6AUyQLxbz9sLCEyxpKqmC1HoWUxidX1hDRppBTRGLhMLFBfkXZYKMbnpZZTUNsWyckF4BOi5HmM4pnCaUA8b+4OiOSLlbNHGMeTt/JUVnJ33Rb+tQz7CdVqPlgn3wztw66PH+EWz37MaRWlMUUxWQ7nmbei3xXAdsYh28M0/2FcO7FTmwZzGwH9hkQg41mVULJkhhJ0iL5PD4PH/Vn4+Yn0ktWgrewx7Z126kA35X5JJ34m/UTk299VRXDP891XfZezbYpQNMAhdQa+3UPv0JAAD//w9MGQ38AgAA
data:
  format: "1"
  sha256: a72ec59605746236ef1bfddf1e466669189bce64d51ca56e9ce342e85131d527
  shards: "0"
  writer: applied
kind: ConfigMap
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: kube-public
    applyset.kubernetes.io/contains-group-kinds: VerticalPodAutoscaler.autoscaling.k8s.io
    applyset.kubernetes.io/tooling: vpagen/v0.0.0-devel
  labels:
    applyset.kubernetes.io/id: applyset-yqnTsAPCLeVehq9qSnNx6lrDlmNHRtbUIgg-VVHcOq4-v1
  name: a6e4d05
  namespace: default
