# Flink with one GPU for each task manager, and a job that builds /data/graph from /data/input.
# Push the CUDA image where the cluster can pull it, and put its name in place of kg-pipeline:cuda.
#   kubectl apply -f deploy/flink/kubernetes.yaml
#   kubectl -n kg port-forward service/jobmanager 8081
apiVersion: v1
kind: Namespace
metadata:
  name: kg
---
# Flink and the job server run any job that reaches them, so only this namespace may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: own-pods-only, namespace: kg}
spec:
  podSelector: {}
  ingress:
    - from:
        - podSelector: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: kg}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 200Gi}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flink, namespace: kg}
data:
  FLINK_PROPERTIES: |
    jobmanager.rpc.address: jobmanager
    blob.server.port: 6124
    jobmanager.memory.process.size: 2g
    taskmanager.memory.process.size: 4g
    taskmanager.numberOfTaskSlots: 4
    restart-strategy.type: fixed-delay
    restart-strategy.fixed-delay.attempts: 3
---
apiVersion: v1
kind: Service
metadata: {name: jobmanager, namespace: kg}
spec:
  selector: {app: jobmanager}
  ports:
    - {name: rpc, port: 6123}
    - {name: blob, port: 6124}
    - {name: console, port: 8081}
    - {name: beam-artifacts, port: 8098}
    - {name: beam-jobs, port: 8099}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jobmanager, namespace: kg}
spec:
  selector:
    matchLabels: {app: jobmanager}
  template:
    metadata:
      labels: {app: jobmanager}
    spec:
      containers:
        - name: flink
          image: flink:1.20-java17
          args: [jobmanager]
          envFrom:
            - configMapRef: {name: flink}
          resources:
            requests: {cpu: "1", memory: 2Gi}
        - name: job-server
          image: apache/beam_flink1.20_job_server:2.79.0
          args: [--flink-master=localhost:8081, --job-host=jobmanager]
          resources:
            requests: {cpu: 500m, memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /tmp/beam-artifact-staging, subPath: .staging}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: taskmanager, namespace: kg}
spec:
  replicas: 2
  selector:
    matchLabels: {app: taskmanager}
  template:
    metadata:
      labels: {app: taskmanager}
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: flink
          image: flink:1.20-java17
          # Other pods cannot resolve this one's host name, so it gives them its address.
          args: [taskmanager, -Dtaskmanager.host=$(POD_IP)]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          envFrom:
            - configMapRef: {name: flink}
          resources:
            requests: {cpu: "1", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /tmp/beam-artifact-staging, subPath: .staging}
        - name: workers
          image: kg-pipeline:cuda
          args: [--worker_pool]
          envFrom:
            # kubectl -n kg create secret generic neo4j --from-env-file=FILE
            - secretRef: {name: neo4j, optional: true}
          resources:
            requests: {cpu: "4", memory: 12Gi}
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
---
apiVersion: batch/v1
kind: Job
metadata: {name: build, namespace: kg}
spec:
  podFailurePolicy:
    # A wrong option, or an input that was cut off, would be the same on another try.
    rules: [{action: FailJob, onExitCodes: {operator: In, values: [2, 3]}}]
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: kg
          image: kg-pipeline:cuda
          command: [kg, build, /data/input, --output=/data/graph, --runner=flink, --device=cuda, --workers=8]
          args:
            - --
            - --job_endpoint=jobmanager:8099
            - --artifact_endpoint=jobmanager:8098
            - --environment_type=EXTERNAL
            - --environment_config=localhost:50000
          envFrom:
            - secretRef: {name: neo4j, optional: true}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
