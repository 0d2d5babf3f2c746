# examples/shop in a test cluster, as saved by
#   kubectl get vpa,hpa,deploy,sts,ds,cronjob -n shop -o yaml
# VPA's own recommender wrote the recommendations, from usage that is synthetic: see README.md.
apiVersion: v1
items:
- apiVersion: autoscaling.k8s.io/v1
  kind: VerticalPodAutoscaler
  metadata:
    annotations:
      vpagen.dev/config: shop
      vpagen.dev/opt-in: annotation
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: checkout-deployment
    namespace: shop
    resourceVersion: "246"
    uid: 1dded438-6efb-441d-b9b5-7eee13c94ab8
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
    - lastTransitionTime: "2026-12-25T16:55:34Z"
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: initial
    name: invoices-cronjob
    namespace: shop
    resourceVersion: "242"
    uid: b5596398-01e7-45e8-a8fc-5c9f3ee4c0f7
  spec:
    targetRef:
      apiVersion: batch/v1
      kind: CronJob
      name: invoices
    updatePolicy:
      updateMode: Initial
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T16:55:34Z"
      message: No pods match this VPA object
      reason: NoPodsMatched
      status: "True"
      type: NoPodsMatched
    - lastTransitionTime: "2026-12-25T16:55:34Z"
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: memory
    name: log-agent-daemonset
    namespace: shop
    resourceVersion: "244"
    uid: 6af8c959-62d8-40d8-a0a8-4ee04707b9b8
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
    - lastTransitionTime: "2026-12-25T16:55:34Z"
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: observe
    name: orders-db-statefulset
    namespace: shop
    resourceVersion: "243"
    uid: 35bf01a7-e1b5-4fc6-be0a-40e2b18b6fb9
  spec:
    targetRef:
      apiVersion: apps/v1
      kind: StatefulSet
      name: orders-db
    updatePolicy:
      updateMode: "Off"
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T16:55:34Z"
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    labels:
      vpagen.dev/managed: "true"
      vpagen.dev/profile: balanced
    name: storefront-deployment
    namespace: shop
    resourceVersion: "245"
    uid: 9c575ec6-0ff5-43e9-83f9-6c46d1c45e35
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
    - lastTransitionTime: "2026-12-25T16:55:34Z"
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
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: "2026-12-25T16:55:31Z"
    name: storefront
    namespace: shop
    resourceVersion: "221"
    uid: 37746abc-875b-457c-a103-7ea2c1acaa56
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    name: admin
    namespace: shop
    resourceVersion: "215"
    uid: 3217a15e-5dd6-48f3-8adb-ab76d517cc1f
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    name: checkout
    namespace: shop
    resourceVersion: "216"
    uid: 40854a44-aa64-490c-b35e-d8cbc5bb76ce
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 2
    name: storefront
    namespace: shop
    resourceVersion: "227"
    uid: 1a24d5e2-dfcb-443b-9026-1de45e934133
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    name: orders-db
    namespace: shop
    resourceVersion: "218"
    uid: a39b6873-4e59-49d7-8352-8da44d739912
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    name: log-agent
    namespace: shop
    resourceVersion: "228"
    uid: b51ed9ac-4274-4728-9b38-507b20326a1b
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
    creationTimestamp: "2026-12-25T16:55:31Z"
    generation: 1
    name: invoices
    namespace: shop
    resourceVersion: "219"
    uid: 950d4c02-0276-4a1d-ac9d-7c0e7133d426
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
kind: List
metadata:
  resourceVersion: ""
