# examples/shop in a test cluster, as saved by
#   kubectl get vpa,vpacheckpoint,hpa,deploy,sts,ds,cronjob,pod,limitrange,quota,pdb,node -n shop -o yaml
# VPA's own recommender wrote the recommendations, from usage that is synthetic: see README.md.
apiVersion: v1
items:
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: checkout-deployment
    namespace: shop
    resourceVersion: "245"
    uid: 9da2a92a-33de-430e-99b3-410795a2ecd9
  spec:
    resourcePolicy:
      containerPolicies:
      - containerName: '*'
        controlledValues: RequestsOnly
        maxAllowed:
          cpu: "2"
          memory: 2Gi
      - containerName: sql-proxy
        mode: "Off"
      - containerName: api
        controlledValues: RequestsOnly
        maxAllowed:
          cpu: "2"
          memory: 2Gi
        minAllowed:
          cpu: 200m
          memory: 256Mi
    targetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: checkout
    updatePolicy:
      updateMode: InPlaceOrRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      status: "True"
      type: RecommendationProvided
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: api
        lowerBound:
          cpu: 200m
          memory: "548724446"
        target:
          cpu: 200m
          memory: "764046746"
        uncappedTarget:
          cpu: 109m
          memory: "764046746"
        upperBound:
          cpu: 200m
          memory: "974178603"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: initial
    name: invoices-cronjob
    namespace: shop
    resourceVersion: "248"
    uid: 9cf3b0c5-4e9d-47f8-b1f4-2218c5192f66
  spec:
    targetRef:
      apiVersion: batch/v1
      kind: CronJob
      name: invoices
    updatePolicy:
      updateMode: Initial
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      message: No pods match this VPA object
      reason: NoPodsMatched
      status: "True"
      type: NoPodsMatched
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      status: "True"
      type: RecommendationProvided
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: invoices
        lowerBound:
          cpu: 586m
          memory: "297089934"
        target:
          cpu: 813m
          memory: "410771395"
        uncappedTarget:
          cpu: 813m
          memory: "410771395"
        upperBound:
          cpu: 1099m
          memory: "536006770"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: memory
    name: log-agent-daemonset
    namespace: shop
    resourceVersion: "244"
    uid: df93f8f1-552e-4bdf-bdb5-299d1776df47
  spec:
    resourcePolicy:
      containerPolicies:
      - containerName: '*'
        controlledResources:
        - memory
        controlledValues: RequestsOnly
    targetRef:
      apiVersion: apps/v1
      kind: DaemonSet
      name: log-agent
    updatePolicy:
      updateMode: InPlaceOrRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      status: "True"
      type: RecommendationProvided
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: agent
        lowerBound:
          memory: 250Mi
        target:
          memory: "297164212"
        uncappedTarget:
          memory: "297164212"
        upperBound:
          memory: "2911701798"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: observe
    name: orders-db-statefulset
    namespace: shop
    resourceVersion: "246"
    uid: 35455362-712d-4b12-9c83-cb0306decb94
  spec:
    targetRef:
      apiVersion: apps/v1
      kind: StatefulSet
      name: orders-db
    updatePolicy:
      updateMode: "Off"
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      status: "True"
      type: RecommendationProvided
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: postgres
        lowerBound:
          cpu: 409m
          memory: "1469789802"
        target:
          cpu: 587m
          memory: "2048373350"
        uncappedTarget:
          cpu: 587m
          memory: "2048373350"
        upperBound:
          cpu: 754m
          memory: "2708439693"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: storefront-deployment
    namespace: shop
    resourceVersion: "247"
    uid: d16d413d-bb44-4793-84aa-293dcde30e12
  spec:
    resourcePolicy:
      containerPolicies:
      - containerName: '*'
        controlledResources:
        - memory
        controlledValues: RequestsOnly
    targetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: storefront
    updatePolicy:
      updateMode: InPlaceOrRecreate
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T19:29:28Z"
      status: "True"
      type: RecommendationProvided
    observedGeneration: 1
    recommendation:
      containerRecommendations:
      - containerName: web
        lowerBound:
          memory: "297089934"
        target:
          memory: "410771395"
        uncappedTarget:
          memory: "410771395"
        upperBound:
          memory: "536006770"
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 2
    name: checkout-deployment-api
    namespace: shop
    resourceVersion: "253"
    uid: 17ae16c7-a6ad-4cc7-b703-9e999cd13dd5
  spec:
    containerName: api
    vpaObjectName: checkout-deployment
  status:
    cpuHistogram:
      bucketWeights:
        "5": 10000
        "7": 5500
        "8": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T19:29:26Z"
    lastSampleStart: "2026-12-25T19:29:26Z"
    lastUpdateTime: "2026-12-25T19:29:28Z"
    memoryHistogram:
      bucketWeights:
        "24": 10000
        "29": 5500
        "31": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 2
    name: invoices-cronjob-invoices
    namespace: shop
    resourceVersion: "250"
    uid: 14219e7b-d5f1-49d9-ad3a-cd43a82d7267
  spec:
    containerName: invoices
    vpaObjectName: invoices-cronjob
  status:
    cpuHistogram:
      bucketWeights:
        "25": 10000
        "30": 5500
        "33": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T19:29:26Z"
    lastSampleStart: "2026-12-25T19:29:26Z"
    lastUpdateTime: "2026-12-25T19:29:28Z"
    memoryHistogram:
      bucketWeights:
        "16": 10000
        "20": 5500
        "22": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 2
    name: log-agent-daemonset-agent
    namespace: shop
    resourceVersion: "249"
    uid: 2df16bb6-f1d5-4f04-b937-e6e36a6b9e84
  spec:
    containerName: agent
    vpaObjectName: log-agent-daemonset
  status:
    cpuHistogram:
      bucketWeights:
        "1": 10000
        "2": 753
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-25T16:29:26Z"
    lastSampleStart: "2026-12-25T19:29:26Z"
    lastUpdateTime: "2026-12-25T19:29:28Z"
    memoryHistogram:
      bucketWeights:
        "12": 10000
        "16": 5500
        "17": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 180
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 2
    name: orders-db-statefulset-postgres
    namespace: shop
    resourceVersion: "251"
    uid: 4cf41467-ee95-487a-ae21-46ffaeeaa835
  spec:
    containerName: postgres
    vpaObjectName: orders-db-statefulset
  status:
    cpuHistogram:
      bucketWeights:
        "20": 10000
        "25": 5500
        "27": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T19:29:26Z"
    lastSampleStart: "2026-12-25T19:29:26Z"
    lastUpdateTime: "2026-12-25T19:29:28Z"
    memoryHistogram:
      bucketWeights:
        "40": 10000
        "46": 5500
        "49": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 2
    name: storefront-deployment-web
    namespace: shop
    resourceVersion: "252"
    uid: 0a8c24fa-a9cc-4456-b197-d322aeb432bc
  spec:
    containerName: web
    vpaObjectName: storefront-deployment
  status:
    cpuHistogram:
      bucketWeights:
        "15": 10000
        "19": 5500
        "20": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T19:29:26Z"
    lastSampleStart: "2026-12-25T19:29:26Z"
    lastUpdateTime: "2026-12-25T19:29:28Z"
    memoryHistogram:
      bucketWeights:
        "16": 10000
        "20": 5500
        "22": 1167
      referenceTimestamp: "2026-12-26T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T19:29:25Z"
    name: storefront
    namespace: shop
    resourceVersion: "223"
    uid: 7df3b481-18d5-4df5-982f-79a4b1569a16
  spec:
    maxReplicas: 12
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 70
          type: Utilization
      type: Resource
    minReplicas: 3
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: storefront
  status:
    currentMetrics: null
    desiredReplicas: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    name: admin
    namespace: shop
    resourceVersion: "217"
    uid: dd27cf90-a031-401e-a577-6a3609cb8c73
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: admin
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: admin
      spec:
        containers:
        - image: registry.example.com/shop/admin:0.8.2
          imagePullPolicy: IfNotPresent
          name: admin
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      vpagen.dev/exclude-containers: sql-proxy
      vpagen.dev/max-allowed: cpu=2,memory=2Gi
      vpagen.dev/min-allowed: cpu=50%,memory=50%
      vpagen.dev/profile: balanced
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    name: checkout
    namespace: shop
    resourceVersion: "218"
    uid: 4b95b6ab-9dda-4bd4-b362-66957f972ef8
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: checkout
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: checkout
      spec:
        containers:
        - image: registry.example.com/shop/checkout:2.7.1
          imagePullPolicy: IfNotPresent
          name: api
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          resources:
            requests:
              cpu: 400m
              memory: 512Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        - image: registry.example.com/shop/sql-proxy:1.3.0
          imagePullPolicy: IfNotPresent
          name: sql-proxy
          resources:
            requests:
              cpu: 20m
              memory: 32Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      vpagen.dev/profile: balanced
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 2
    name: storefront
    namespace: shop
    resourceVersion: "229"
    uid: bbfd2ad2-5349-4271-9868-368320f26d1f
  spec:
    progressDeadlineSeconds: 600
    replicas: 5
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: storefront
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: storefront
      spec:
        containers:
        - image: registry.example.com/shop/storefront:4.12.0
          imagePullPolicy: IfNotPresent
          name: web
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    annotations:
      vpagen.dev/profile: observe
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    name: orders-db
    namespace: shop
    resourceVersion: "220"
    uid: 48cea231-5b71-42ca-8aef-e6466b30ca09
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: orders-db
    serviceName: orders-db
    template:
      metadata:
        labels:
          app: orders-db
      spec:
        containers:
        - envFrom:
          - secretRef:
              name: orders-db
          image: postgres:17
          imagePullPolicy: IfNotPresent
          name: postgres
          resources:
            limits:
              cpu: "1"
              memory: 2Gi
            requests:
              cpu: "1"
              memory: 2Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - mountPath: /var/lib/postgresql/data
            name: data
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 20Gi
        volumeMode: Filesystem
      status:
        phase: Pending
  status:
    availableReplicas: 0
    replicas: 0
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations:
      deprecated.daemonset.template.generation: "1"
      vpagen.dev/profile: memory
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    name: log-agent
    namespace: shop
    resourceVersion: "230"
    uid: 97567bae-6ba3-426f-a67c-db88e10af7a5
  spec:
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: log-agent
    template:
      metadata:
        labels:
          app: log-agent
      spec:
        containers:
        - image: registry.example.com/shop/log-agent:3.1.0
          imagePullPolicy: IfNotPresent
          name: agent
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
    updateStrategy:
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
      type: RollingUpdate
  status:
    currentNumberScheduled: 0
    desiredNumberScheduled: 6
    numberMisscheduled: 0
    numberReady: 0
- apiVersion: batch/v1
  kind: CronJob
  metadata:
    annotations:
      vpagen.dev/profile: initial
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    name: invoices
    namespace: shop
    resourceVersion: "221"
    uid: c5842484-4ace-44ca-b9e9-0d6b4c7e7c41
  spec:
    concurrencyPolicy: Allow
    failedJobsHistoryLimit: 1
    jobTemplate:
      metadata: {}
      spec:
        template:
          metadata:
            labels:
              app: invoices
          spec:
            containers:
            - image: registry.example.com/shop/invoices:1.9.4
              imagePullPolicy: IfNotPresent
              name: invoices
              resources:
                requests:
                  cpu: 250m
                  memory: 256Mi
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
            dnsPolicy: ClusterFirst
            restartPolicy: OnFailure
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
    schedule: 30 2 * * *
    successfulJobsHistoryLimit: 3
    suspend: false
  status: {}
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      app: checkout
    name: checkout
    namespace: shop
    resourceVersion: "232"
    uid: 4c7cff09-533b-4e73-b04f-d6ab4b96fa1a
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: api
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 1
    labels:
      app: log-agent
    name: log-agent
    namespace: shop
    resourceVersion: "236"
    uid: 7cd3ae2f-7972-4a19-a24b-2e441e864b8a
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: agent
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T19:29:25Z"
    generation: 1
    labels:
      app: orders-db
    name: orders-db
    namespace: shop
    resourceVersion: "234"
    uid: 8f5c88ce-651c-4a2f-9ce6-a2ee5fe11370
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: postgres
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T19:29:26Z"
    generation: 1
    labels:
      app: storefront
    name: storefront
    namespace: shop
    resourceVersion: "238"
    uid: c5d7a30a-f61b-42c0-b38e-bc15107ec954
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: web
      resources: {}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
  status:
    phase: Running
    qosClass: BestEffort
kind: List
metadata:
  resourceVersion: ""
