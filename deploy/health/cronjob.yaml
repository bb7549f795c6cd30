# Looks inside every node each night. The Job fails if a node is broken or could not be seen, and its log says why.
# Build and push the Containerfile beside this file, put its name in place of IMAGE below, and then:
#   kubectl apply -f cronjob.yaml
#   kubectl -n seatrial-health apply -f ../role.yaml -f ../cluster-role.yaml
# To try it at once:
#   kubectl -n seatrial-health create job --from=cronjob/seatrial-check first
apiVersion: v1
kind: Namespace
metadata:
  name: seatrial-health
  # The snapshots need privileged pods to read the kernel log. Without this label they see less, and say so.
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: seatrial, namespace: seatrial-health}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: seatrial, namespace: seatrial-health}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seatrial}
subjects: [{kind: ServiceAccount, name: seatrial, namespace: seatrial-health}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: seatrial-health}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: seatrial}
subjects: [{kind: ServiceAccount, name: seatrial, namespace: seatrial-health}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: seatrial-check, namespace: seatrial-health}
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      backoffLimit: 0 # a second try could only hide what the first one found
      activeDeadlineSeconds: 3600
      template:
        spec:
          serviceAccountName: seatrial
          restartPolicy: Never
          containers:
            - name: check
              image: IMAGE
              command: [seatrial, check, --engine, kubernetes, --deep, --since, 25h]
              workingDir: /tmp
              terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                runAsUser: 65532
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts: [{name: scratch, mountPath: /tmp}]
          volumes: [{name: scratch, emptyDir: {}}]
