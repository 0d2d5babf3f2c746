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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: checkout-deployment
    namespace: shop
    resourceVersion: "249"
    uid: a7354d05-2257-4a2b-b2c3-34c55e1d786e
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
    - lastTransitionTime: "2026-12-25T11:12:19Z"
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: initial
    name: invoices-cronjob
    namespace: shop
    resourceVersion: "247"
    uid: aea78994-0fd5-48d2-a793-5d55738dac25
  spec:
    resourcePolicy:
      containerPolicies:
      - containerName: '*'
        controlledValues: RequestsOnly
    targetRef:
      apiVersion: batch/v1
      kind: CronJob
      name: invoices
    updatePolicy:
      updateMode: Initial
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T11:12:19Z"
      message: No pods match this VPA object
      reason: NoPodsMatched
      status: "True"
      type: NoPodsMatched
    - lastTransitionTime: "2026-12-25T11:12:19Z"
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: memory
    name: log-agent-daemonset
    namespace: shop
    resourceVersion: "246"
    uid: 4568933d-59e6-4b2c-8918-e1fe47cb1a87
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
    - lastTransitionTime: "2026-12-25T11:12:19Z"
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: observe
    name: orders-db-statefulset
    namespace: shop
    resourceVersion: "245"
    uid: 92e0a6d3-da17-42be-8885-b8a9531330e2
  spec:
    targetRef:
      apiVersion: apps/v1
      kind: StatefulSet
      name: orders-db
    updatePolicy:
      updateMode: "Off"
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T11:12:19Z"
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
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: storefront-deployment
    namespace: shop
    resourceVersion: "248"
    uid: aed15c40-d2e6-4825-8f2a-289be1751fe2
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
    - lastTransitionTime: "2026-12-25T11:12:19Z"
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
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 2
    name: checkout-deployment-api
    namespace: shop
    resourceVersion: "252"
    uid: a6302cfc-7cf4-4273-b60f-c338d0a59bd1
  spec:
    containerName: api
    vpaObjectName: checkout-deployment
  status:
    cpuHistogram:
      bucketWeights:
        "5": 10000
        "7": 5500
        "8": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T11:12:16Z"
    lastSampleStart: "2026-12-25T11:12:16Z"
    lastUpdateTime: "2026-12-25T11:12:19Z"
    memoryHistogram:
      bucketWeights:
        "24": 10000
        "29": 5500
        "31": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T11:12:17Z"
    generation: 2
    name: invoices-cronjob-invoices
    namespace: shop
    resourceVersion: "250"
    uid: c2df6d5a-d975-47ff-b455-a1de2dbc9490
  spec:
    containerName: invoices
    vpaObjectName: invoices-cronjob
  status:
    cpuHistogram:
      bucketWeights:
        "25": 10000
        "30": 5500
        "33": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T11:12:16Z"
    lastSampleStart: "2026-12-25T11:12:16Z"
    lastUpdateTime: "2026-12-25T11:12:19Z"
    memoryHistogram:
      bucketWeights:
        "16": 10000
        "20": 5500
        "22": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T11:12:17Z"
    generation: 2
    name: log-agent-daemonset-agent
    namespace: shop
    resourceVersion: "251"
    uid: 4ab79c4f-ebe1-402d-acd0-45aa3dbdf812
  spec:
    containerName: agent
    vpaObjectName: log-agent-daemonset
  status:
    cpuHistogram:
      bucketWeights:
        "1": 10000
        "2": 753
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-25T08:12:16Z"
    lastSampleStart: "2026-12-25T11:12:16Z"
    lastUpdateTime: "2026-12-25T11:12:19Z"
    memoryHistogram:
      bucketWeights:
        "12": 10000
        "16": 5500
        "17": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 180
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T11:12:17Z"
    generation: 2
    name: orders-db-statefulset-postgres
    namespace: shop
    resourceVersion: "254"
    uid: b0b5075d-bba3-4fa0-b866-d23264bef088
  spec:
    containerName: postgres
    vpaObjectName: orders-db-statefulset
  status:
    cpuHistogram:
      bucketWeights:
        "20": 10000
        "25": 5500
        "27": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T11:12:16Z"
    lastSampleStart: "2026-12-25T11:12:16Z"
    lastUpdateTime: "2026-12-25T11:12:19Z"
    memoryHistogram:
      bucketWeights:
        "40": 10000
        "46": 5500
        "49": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscalerCheckpoint
  metadata:
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 2
    name: storefront-deployment-web
    namespace: shop
    resourceVersion: "253"
    uid: 3a293dfe-2da4-4ae5-9a68-3dc70c0152b2
  spec:
    containerName: web
    vpaObjectName: storefront-deployment
  status:
    cpuHistogram:
      bucketWeights:
        "15": 10000
        "19": 5500
        "20": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    firstSampleStart: "2026-12-17T11:12:16Z"
    lastSampleStart: "2026-12-25T11:12:16Z"
    lastUpdateTime: "2026-12-25T11:12:19Z"
    memoryHistogram:
      bucketWeights:
        "16": 10000
        "20": 5500
        "22": 1167
      referenceTimestamp: "2026-12-25T00:00:00Z"
      totalWeight: 1000
    totalSamplesCount: 11520
    version: v3
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T11:12:15Z"
    name: storefront
    namespace: shop
    resourceVersion: "224"
    uid: b42ec792-6154-4b47-b68c-a55c65695b39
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    name: admin
    namespace: shop
    resourceVersion: "218"
    uid: 0c518fc5-075b-4427-a82f-de7c16d89753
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    name: checkout
    namespace: shop
    resourceVersion: "219"
    uid: 97a76d17-ae34-46ad-9ae3-6924073b4b2d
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 2
    name: storefront
    namespace: shop
    resourceVersion: "230"
    uid: d52f0de9-8332-462b-8d13-1520986243b2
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    name: orders-db
    namespace: shop
    resourceVersion: "221"
    uid: 3250ce2e-1138-4da7-8091-413d50162ee9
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    name: log-agent
    namespace: shop
    resourceVersion: "231"
    uid: 4c5df284-47e2-436f-8fc9-602df887dafa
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
    creationTimestamp: "2026-12-25T11:12:15Z"
    generation: 1
    name: invoices
    namespace: shop
    resourceVersion: "222"
    uid: ede184cf-27d9-4a68-8724-3c4fe8adde83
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
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 1
    labels:
      app: checkout
      pod-template-hash: a
    name: checkout-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: checkout-a
      uid: "1"
    resourceVersion: "235"
    uid: a0948324-4499-4c61-85fc-64ddab36c1e6
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: api
      resources:
        requests:
          cpu: 400m
          memory: 512Mi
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
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 1
    labels:
      app: log-agent
      pod-template-hash: a
    name: log-agent-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: DaemonSet
      name: log-agent
      uid: "1"
    resourceVersion: "239"
    uid: dd10eb38-228f-4353-8f0d-06833515aa04
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: agent
      resources:
        requests:
          memory: 284Mi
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
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 1
    labels:
      app: orders-db
      pod-template-hash: a
    name: orders-db-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: orders-db
      uid: "1"
    resourceVersion: "237"
    uid: dc77252d-ecd6-43aa-bc9e-702ddc94665f
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: postgres
      resources:
        requests:
          cpu: "1"
          memory: 2Gi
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
    qosClass: Burstable
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-25T11:12:16Z"
    generation: 1
    labels:
      app: storefront
      pod-template-hash: a
    name: storefront-0
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: storefront-a
      uid: "1"
    resourceVersion: "233"
    uid: 90601623-8ba8-434b-8215-a24407078a78
  spec:
    containers:
    - image: none
      imagePullPolicy: Always
      name: web
      resources:
        requests:
          cpu: 500m
          memory: 1Gi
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
    qosClass: Burstable
kind: List
metadata:
  resourceVersion: ""
