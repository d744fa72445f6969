# A Ray cluster for aphasia-dist on Kubernetes, with KubeRay 1.6 or later. See docs/container.md.
# Set the two images, the storage class and the workers' sizes before you apply it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: aphasia-data
spec:
  accessModes: [ReadWriteMany]
  storageClassName: shared  # one whose file system has flock, such as NFS 4 or CephFS
  resources:
    requests:
      storage: 500Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: aphasia-folders
data:
  XDG_CACHE_HOME: /data/.cache  # downloaded models
  XDG_CONFIG_HOME: /data/.config  # the key by which a model knows whom it has seen
  XDG_DATA_HOME: /data/.local/share  # the registry
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: aphasia
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
    secretName: aphasia-ray-token  # its key is auth_token
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"  # the head runs each job's driver, and no task
    template:
      spec:
        automountServiceAccountToken: false
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          fsGroup: 1000
          fsGroupChangePolicy: OnRootMismatch
          seccompProfile: {type: RuntimeDefault}
        volumes: &volumes
          - name: data
            persistentVolumeClaim: {claimName: aphasia-data}
        containers:
          - name: ray-head
            image: &image registry.example.org/aphasia-dist:cuda
            workingDir: /data
            securityContext: &unprivileged
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
            envFrom: &folders
              - configMapRef: {name: aphasia-folders}
            # The image's home holds the file that stops Ray's probes of metadata addresses.
            env: &offline
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_USAGE_STATS_REPORT_URL, value: ""}
              - {name: HF_HUB_OFFLINE, value: "1"}
            volumeMounts: &mounts
              - {name: data, mountPath: /data}
            resources:
              limits: {cpu: "4", memory: 32Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray-worker
              image: *image
              workingDir: /data
              securityContext: *unprivileged
              envFrom: *folders
              env: *offline
              volumeMounts: *mounts
              resources:
                limits: {cpu: "32", memory: 128Gi, nvidia.com/gpu: "4"}
---
# The token guards Ray's own ports, but not its metrics, nor the workers' exchange of gradients.
# So Ray's pods reach each other and DNS, and nothing else. Add your MLflow server under egress.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aphasia
spec:
  podSelector: &ray-pods
    matchLabels: {ray.io/cluster: aphasia}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: *ray-pods
  egress:
    - to:
        - podSelector: *ray-pods
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
# The one pod with internet. It gathers the defaults, and the models in /data/aphasia.toml.
apiVersion: batch/v1
kind: Job
metadata:
  name: aphasia-prefetch
spec:
  backoffLimit: 1
  ttlSecondsAfterFinished: 600  # applying this file again then runs it again
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: aphasia-data}
      containers:
        - name: prefetch
          image: registry.example.org/aphasia-dist:cuda
          command: [aphasia, prefetch]
          workingDir: /data
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: aphasia-folders}
          volumeMounts:
            - {name: data, mountPath: /data}
